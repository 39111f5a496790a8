"""What both interpreters import. It needs Python 3.7 and the standard library, and never torch or pytest."""
