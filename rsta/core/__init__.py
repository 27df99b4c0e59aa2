"""The vocabulary as frozen types, the Protocols, and utility."""
