"""The outcomes that the operator reports: read, joined to their trajectories, and logged."""
