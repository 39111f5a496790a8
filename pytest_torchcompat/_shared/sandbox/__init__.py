"""Keeps a run to its own view of the files, and a script from publishing. docs/architecture.md has the parts.

It runs in the driver's Python for a fresh process, and in the tested one for a fork.
"""
