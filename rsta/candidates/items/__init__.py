"""Catalogs of things that an agent can take: read, searched, joined to the tools that take them."""
