"""How the worlds' principals ask for each type of task. All are model-written, one on each line."""
