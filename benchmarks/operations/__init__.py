"""Load, faults and growth, all on loopback."""
