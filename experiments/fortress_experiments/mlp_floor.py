"""python -m fortress_experiments.mlp_floor MODEL.zip

The floor for learned agents: MaskablePPO with its stock MLP and no assists,
for a million steps of winnable deals.
"""

from pathlib import Path

from fortress_env.games import get_game
from fortress_experiments.cli.script import run_script
from fortress_experiments.ladder.stock_ppo import Settings, StockRun

_SETTINGS = Settings(
    steps=1_000_000, envs=32, n_steps=128, batch_size=512, n_epochs=4, learning_rate=3e-4, winnable_only=True
)


def train_floor(out: Path) -> None:
    """Train the stock MLP and save it."""
    out = out if out.suffix else Path(f"{out}.zip")  # as Stable-Baselines3 names it
    StockRun(get_game("fortress"), _SETTINGS, 0, out).train(env_seeds=list(range(_SETTINGS.envs)))


if __name__ == "__main__":
    run_script(train_floor)
