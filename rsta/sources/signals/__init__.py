"""Facts only the service has."""
