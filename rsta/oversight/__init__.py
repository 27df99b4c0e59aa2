"""Applies the operator's rules and adds the checks, questions and stops."""
