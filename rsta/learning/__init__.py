"""Works from the log: replays and explains decisions."""
