"""What runs in the tested interpreter. It may use torch, pytest and Python 3.7, and nothing of the driver."""
