"""python -m fortress_experiments.mlp_floor MODEL.zip

The floor for learned agents: MaskablePPO with its stock MLP and no assists,
for a million steps of winnable deals.
"""

from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from fortress_agents.sb3_env import FortressVecEnv
from fortress_env.files import check_writable, replacing
from fortress_experiments.cli.script import run_script

_STEPS = 1_000_000


def train_floor(out: Path) -> None:
    """Train the stock MLP and save it."""
    out = out if out.suffix else Path(f"{out}.zip")  # as Stable-Baselines3 names it
    check_writable(out)
    envs = FortressVecEnv(32, winnable_only=True)
    model = MaskablePPO("MlpPolicy", envs, n_steps=128, batch_size=512, n_epochs=4, seed=0)
    envs.seed(list(range(envs.num_envs)))
    model.learn(_STEPS)
    with replacing(out) as scratch:
        model.save(scratch)


if __name__ == "__main__":
    torch.set_num_threads(1)
    run_script(train_floor)
