"""Is there a line that is sure to break, and that no run has reached?"""
