"""Find out what a PyTorch release or device breaks, before production does.

PYTEST_DONT_REWRITE: a run's start-up imports this before pytest does, of which pytest would warn.
"""

__version__ = "0.3.0.dev0"
