"""Who does a step, and by what protocol."""
