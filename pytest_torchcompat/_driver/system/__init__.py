"""Processes, temporary folders, the console and uv."""
