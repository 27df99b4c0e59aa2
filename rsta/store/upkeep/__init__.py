"""What the operator does to a whole log: copy, export, prune and erase."""
