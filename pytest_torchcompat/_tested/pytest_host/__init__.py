"""The hooks, marks and fixture by which pytest drives a session."""
