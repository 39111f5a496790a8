"""Which releases exist, which Python each needs, and building and caching their environments."""
