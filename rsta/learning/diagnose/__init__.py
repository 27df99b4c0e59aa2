"""Says why: replays decisions, tests rules, judges trajectories and attributes failures to stages."""
