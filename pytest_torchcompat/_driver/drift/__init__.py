"""Traces both sides, and finds the calls whose inputs agree and whose results do not."""
