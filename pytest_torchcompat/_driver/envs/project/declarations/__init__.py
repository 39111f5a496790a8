"""Reads what a project asks for, from the files of each tool, into one flat list. It installs nothing."""
