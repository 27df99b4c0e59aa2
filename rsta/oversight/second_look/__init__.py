"""A second look at a write, with no rules: checks find clues that it is a mistake, and a small model weighs them."""
