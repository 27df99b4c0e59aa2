"""The log: every SQL statement on it, its transactions, migrations and masking."""
