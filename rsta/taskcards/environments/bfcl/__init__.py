"""The multi-turn tasks of the Berkeley Function Calling Leaderboard, on its own back ends and checker."""
