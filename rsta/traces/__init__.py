"""The decision log and the spans."""
