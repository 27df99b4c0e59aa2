"""Records runs of model-written tasks on real servers, for the bundled model to learn from."""
