"""The agents that `--agent` names."""
