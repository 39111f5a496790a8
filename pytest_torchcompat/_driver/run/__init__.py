"""Runs a workload under the supervisor, in a private tree, on each side."""
