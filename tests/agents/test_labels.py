import itertools
import subprocess
import sys

import numpy as np
import pytest

from fortress_agents import labelled_batches
from fortress_env import ALL_ASSISTS, Budget, FortressError, States, grade_moves


@pytest.mark.parametrize(
    "options", [{}, {"carry_runs": True}, ALL_ASSISTS], ids=["plain", "runs", "assisted"]
)
@pytest.mark.parametrize(
    "game", ["fortress", "forecell:ranks=8,columns=4", "streets-and-alleys:ranks=7,columns=5"]
)
def test_labels_are_the_solvers_grades_of_that_environments_actions(game, options):
    batch = next(labelled_batches(game, 200, **options))
    states = States.of(batch.observations, game, **options)
    grades = grade_moves(states)
    assert batch.observations.shape == (200, 52, 32)
    assert np.array_equal(batch.masks, states.masks)
    assert np.array_equal(batch.keeps_win, grades.winnable & ~batch.undecided)
    assert batch.keeps_win.any(axis=1).all()
    assert grades.unwinnable.any()
    assert np.array_equal(np.isfinite(batch.moves_to_win), batch.keeps_win)
    assert (batch.moves_to_win >= 52 - states.cards[:, None]).all()


def test_the_last_moves_are_counted_exactly():
    batch = next(labelled_batches("fortress-4x4", 2000))
    states = States.of(batch.observations, "fortress-4x4")
    assert (states.cards == 51).any()
    assert (batch.moves_to_win.min(axis=1) == 52 - states.cards)[states.cards >= 50].mean() > 0.8
    assert (batch.moves_to_win.min(axis=1)[states.cards == 51] == 1).all()


def test_a_move_beyond_the_budget_is_marked_and_never_called_lost():
    batch = next(labelled_batches("streets-and-alleys", 60, budget=Budget(positions=60)))
    grades = grade_moves(batch.observations, "streets-and-alleys")
    assert (batch.undecided & grades.winnable).any()
    assert not (batch.masks & ~batch.keeps_win & ~batch.undecided & ~grades.unwinnable).any()


def test_positions_range_from_openings_to_endings_and_many_hold_a_losing_move():
    batch = next(labelled_batches("fortress", 3000, observation="compact"))
    assert np.histogram(States.of(batch.observations).cards, [0, 1, 13, 26, 39, 52])[0].min() > 60
    assert (batch.masks & ~batch.keeps_win).any(axis=1).mean() > 0.3
    assert len(np.unique(batch.observations, axis=0)) > 2700


def test_a_seed_fixes_the_stream_of_training_deals_whatever_the_size():
    def deals(seed, size):
        batches = itertools.islice(labelled_batches("fortress-6x5", size, seed), 1200 // size)
        return np.concatenate([batch.deals for batch in batches]).tolist()

    assert deals(0, 100) == deals(0, 600)
    assert not set(deals(0, 100)) & set(deals(1, 100))
    assert min(deals(0, 100)) > 1_000_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 0}, "size"),
        ({"seed": -1}, "seed"),
        ({"budget": 5}, "Budget"),
        ({"carry": True}, "carry"),
        ({"game": "fortress:columns=3"}, "too seldom winnable"),
    ],
)
def test_a_bad_argument_is_refused_at_the_call(arguments, message):
    with pytest.raises(FortressError, match=message):
        labelled_batches(**arguments)


def test_labels_need_neither_torch_nor_pydantic():
    program = (
        "import sys; sys.modules['torch'] = sys.modules['pydantic'] = None; "
        "from fortress_agents import labelled_batches; print(len(next(labelled_batches(size=3)).masks))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "3\n"
