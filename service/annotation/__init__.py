"""Workers, their leases and their answers."""
