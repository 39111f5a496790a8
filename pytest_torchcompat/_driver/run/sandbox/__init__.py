"""The driver's side of the sandbox: what this machine offers, what runs share, and the relay for scripts."""
