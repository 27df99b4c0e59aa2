"""Proposes the possible steps: reads tools and the conversation, retrieves, and grounds parameters."""
