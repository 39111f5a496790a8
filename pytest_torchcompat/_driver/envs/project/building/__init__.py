"""Builds a project's own packages, and links what was installed back to the working tree."""
