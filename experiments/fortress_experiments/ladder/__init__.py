"""What stock MaskablePPO learns on each rung up to Fortress: `python -m fortress_experiments.ladder`."""
