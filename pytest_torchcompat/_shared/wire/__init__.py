"""The records that cross between the two interpreters, and their JSON."""
