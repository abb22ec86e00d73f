"""How long a new process takes to get going."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from fortress_experiments.benchmarks.rows import Row
from fortress_experiments.benchmarks.timing import Setup

_ROUNDS = 3


def _seconds(code: str, **environment: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True
    )
    return time.perf_counter() - began


def _command(words: list[str]) -> str:
    return f"import sys; sys.argv[1:] = {words!r}; from fortress_experiments.cli import main; main()"


def start_times(setup: Setup) -> Iterator[Row]:
    make = f"gymnasium.make('fortress_env:{setup.game.env_id}', game={setup.game.name!r})"
    evaluate = ["evaluate", "--agent", "heuristic", "--deals", "1-100"]
    programs = {
        "first step": f"import gymnasium; env = {make}; env.reset(); env.step(0)",
        " ".join(evaluate): _command([*evaluate, "--game", setup.game.name]),
    }
    for name, code in programs.items():
        first, later = [], []
        for _ in range(min(setup.scaled(_ROUNDS), _ROUNDS)):
            with tempfile.TemporaryDirectory() as cache:
                first.append(_seconds(code, NUMBA_CACHE_DIR=cache))
                later.append(_seconds(code, NUMBA_CACHE_DIR=cache))
        yield Row(f"{name}, the first time ever", first, "s")
        yield Row(f"{name}, after that", later, "s")
    yield Row("fortress --help", [_seconds(_command(["--help"])) for _ in range(_ROUNDS)], "s")
