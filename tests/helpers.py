import json
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import strategies as st

import fortress_env
from tests.commands import run_forked
from tests.reference import GAME_NAMES, RANKS, SUITS, Board

ROOT = Path(__file__).parent.parent
FORTRESS = [sys.executable, "-c", "from fortress_experiments.cli import main; main()"]
every_game = pytest.mark.parametrize("game", GAME_NAMES)


def make(game="fortress", **options):
    return gymnasium.make(f"fortress_env:{fortress_env.get_game(game).env_id}", game=game, **options)


def make_vec(game="fortress", num_envs=4, **options):
    return gymnasium.make_vec(
        f"fortress_env:{fortress_env.get_game(game).env_id}", num_envs, game=game, **options
    )


def fortress(*arguments, **options):
    if options.keys() <= {"cwd", "input"}:
        return run_forked("fortress", *arguments, **options)
    return subprocess.run(
        [*FORTRESS, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def files_under(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outside_answers(name):
    path = ROOT.parent / "shared" / "reference" / name
    if not path.exists():
        pytest.skip(f"the outside answers ({name}) are not beside this checkout")
    return read_jsonl(path)


def play_out(game, actions, **start):
    """Replay through `gymnasium.make`: the last step's terminated, truncated and info."""
    env = make(game)
    terminated, truncated, info = False, False, env.reset(options=start)[1]
    for action in actions:
        _, _, terminated, truncated, info = env.step(action)
    return terminated, truncated, info


def random_legal(masks, random):
    return (masks * (1 + random.random(np.shape(masks)))).argmax(axis=-1)


@st.composite
def rule_sets(draw, most_ranks=13, most_piles=12):
    """The text of any game at all."""
    columns = draw(st.integers(3, most_piles))
    cells = draw(st.integers(0, most_piles - columns))
    fields = {
        "columns": columns,
        "cells": cells,
        "dealt_cells": draw(st.integers(0, cells)),
        "building": draw(
            st.sampled_from(["suit-up-or-down", "suit-down", "other-colour-down", "any-suit-down"])
        ),
        "empty": draw(st.sampled_from(["any", "kings"])),
        "ranks": draw(st.integers(3, most_ranks)),
    }
    base = draw(st.sampled_from(["fortress", "fortress", "citadel"]))
    return f"{base}:{','.join(f'{name}={value}' for name, value in fields.items())}"


@st.composite
def boards(draw, game):
    """Any position at all, reachable or not."""
    board = Board.empty(game)
    board.up = {suit: draw(st.integers(0, 12)) for suit in SUITS}
    columns = draw(st.integers(1, board.columns))
    cards = draw(st.permutations([rank + suit for suit in SUITS for rank in RANKS[board.up[suit] :]]))
    random = draw(st.randoms(use_true_random=True))
    for card in cards:
        cells = [cell for cell in board.piles[board.columns :] if not cell]
        random.choice(board.piles[:columns] + cells).append(card)
    return board


def allow_ctrl_c():
    """For a child process: shells start background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
