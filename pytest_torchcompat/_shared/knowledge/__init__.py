"""The corpus as data: cases, observations and names, and matching an error to a case."""
