"""Several items as one step."""
