"""One process's torch, seeds, warnings and instruments, whatever it runs. It knows nothing of pytest."""
