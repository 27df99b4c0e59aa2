"""Names the step and the stage at which a trajectory went wrong."""
