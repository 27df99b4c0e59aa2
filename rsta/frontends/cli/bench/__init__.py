"""The research bench's commands."""
