import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_agents import GIVE_UP
from fortress_agents.builtin.choosing import ChoosingAgent
from tests.helpers import boards, every_game, make, random_legal


def start(game, text, **assists):
    env = make(game, **assists).unwrapped
    env.reset(options={"board": text})
    return env


def allowed(env):
    return [env.describe_action(action) for action in np.flatnonzero(env.action_masks())]


ONE_RUN = "Foundations: C-K D-K H-K S-9\n: TS JS QS KS" + "\n:" * 9


def test_carrying_turns_a_fortress_run_over():
    env = start("fortress", ONE_RUN, carry_runs=True)
    env.step(1)
    assert str(env.position).splitlines()[1:3] == [":", ": KS QS JS TS"]


def test_turning_a_lone_run_over_is_not_masked_as_equivalent():
    assert allowed(start("fortress", ONE_RUN, carry_runs=True, mask_equivalent=True)) == [
        "K♠ from column 1 to empty column 2"
    ]


def test_a_lone_card_may_not_just_change_columns():
    env = start(
        "freecell", "Foundations: C-K D-K H-K S-J\nFreecells: QS\n: KS" + "\n:" * 7, mask_equivalent=True
    )
    assert allowed(env) == [
        "K♠ from column 1 to cell 2",
        "Q♠ from cell 1 to empty column 2",
        "Q♠ from cell 1 to its foundation",
    ]


def test_safe_cards_go_up_and_are_paid_for():
    env = start("fortress", ONE_RUN, carry_runs=True, auto_foundation=True)
    _, reward, terminated, _, info = env.step(1)
    assert (reward, terminated, info["is_success"]) == (pytest.approx(4 / 52), True, True)


def test_a_card_that_may_still_be_needed_stays_down():
    text = "Foundations: C-J D-8 H-K S-K\n: QC\n: 9D TD JD QD KD KC" + "\n:" * 6
    assert start("streets-and-alleys", text, auto_foundation=True).position.foundations == (11, 8, 13, 13)


@every_game
@pytest.mark.parametrize("carry_runs", [False, True])
def test_masking_repeats_takes_out_exactly_the_repeats(game, carry_runs):
    def key(position):
        return frozenset(position.columns), frozenset(position.cells)

    env, plain = (
        make(game, carry_runs=carry_runs, mask_repeats=masked).unwrapped for masked in (True, False)
    )
    random = np.random.default_rng(0)
    for seed in range(12):
        env.reset(seed=seed), plain.reset(seed=seed)
        seen = {key(env.position)}
        for _ in range(25):
            fresh, here = [], plain.save()
            for action in np.flatnonzero(plain.action_masks()[:-1]):
                plain.step(action)
                fresh += [action] * (key(plain.position) not in seen)
                plain.restore(here)
            assert np.flatnonzero(env.action_masks()[:-1]).tolist() == fresh
            action = random_legal(env.action_masks(), random)
            if env.step(action)[2] | plain.step(action)[2]:
                break
            seen.add(key(env.position))


class RandomChooser(ChoosingAgent):
    random = None

    def choose(self, states, episodes):
        self.chosen_at = states.position(0)
        return random_legal(states.masks, self.random)


@every_game
@settings(max_examples=12)
@given(data=st.data())
def test_every_choice_comes_down_to_legal_single_moves(game, data):
    board = data.draw(boards(game))
    agent = RandomChooser()
    agent.random = np.random.default_rng(0)
    agent.reset(fortress_env.GAMES[game], [0])
    for _ in range(150):
        agent.chosen_at = None
        (action,) = agent.act(np.array([board.compact()]), None, np.array([0]))
        assert agent.chosen_at is None or agent.chosen_at.observation.tolist() == board.compact()
        if action == GIVE_UP:
            break
        assert action in board.moves()
        board = board.after(action)


@pytest.mark.parametrize(("free_columns", "carried"), [(0, False), (1, False), (2, False), (3, True)])
def test_a_long_run_needs_room(free_columns, carried):
    fillers = ["KC", "KD", "KH", "QD", "QH", "JD"]
    kept = 6 - free_columns
    columns = [
        "KS QS JS TS 9S 8S 7S 6S 5S",
        " ".join([*fillers[kept:], "JH", "QC"]),
        *fillers[:kept],
        *[""] * free_columns,
    ]
    text = "Foundations: C-J D-T H-T S-4\n" + "\n".join(f": {column}" for column in columns)
    env = start("streets-and-alleys", text, carry_runs=True)
    env.step(1)
    assert (len(env.position.columns[0]) == 2) == carried
