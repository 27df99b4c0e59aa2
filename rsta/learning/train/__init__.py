"""Trains the service's own models from the log, tests them, and promotes the better one."""
