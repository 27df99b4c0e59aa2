"""An orchestrator and three sub-agents in the grocery world, with simulated customers."""
