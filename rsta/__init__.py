"""Tells an acting agent what to do next."""
