"""How long a new process takes to get going."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from fortress_experiments.benchmarks.timing import Row, Setup


def _seconds(code: str, **environment: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True
    )
    return time.perf_counter() - began


def start_times(setup: Setup) -> Iterator[Row]:
    make = f"gymnasium.make('fortress_env:{setup.game.env_id}', game={setup.game.name!r})"
    step = f"import gymnasium; env = {make}; env.reset(); env.step(0)"
    with tempfile.TemporaryDirectory() as cache:
        yield Row("first step, the first time ever", _seconds(step, NUMBA_CACHE_DIR=cache), "s")
        yield Row("first step, warm", min(_seconds(step, NUMBA_CACHE_DIR=cache) for _ in range(3)), "s")
    ask = "import sys; sys.argv[1:] = ['--help']; from fortress_experiments.cli import main; main()"
    yield Row("fortress --help", min(_seconds(ask) for _ in range(3)), "s")
