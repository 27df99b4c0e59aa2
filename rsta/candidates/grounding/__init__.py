"""Fills parameters with values that were really said or seen. A learned model picks among them; nothing is made up."""
