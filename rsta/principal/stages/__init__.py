"""Joins the principal's stages to the pipeline. It hands them the public part of each item, and no more."""
