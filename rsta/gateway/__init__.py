"""Runs calls upstream under the rules, and keeps the approvals that they wait for."""
