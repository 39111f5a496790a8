"""What runs in the `torchcompat` command: Python 3.10 and libraries, and never torch."""
