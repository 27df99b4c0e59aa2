"""All that is read from outside: tool lists, OpenAPI documents, tables, signals, upstream servers and chat models."""
