"""Installs what a project asks for around the torch under test, and notes each pin that had to yield."""
