"""Ablations over worlds and recorded runs: arms, sweeps, claims and reports."""
