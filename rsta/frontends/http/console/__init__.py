"""Pages for operators and approvers. They need no script, and load nothing from elsewhere."""
