"""The service's own models, which correct the bundled one and the operator's knowledge."""
