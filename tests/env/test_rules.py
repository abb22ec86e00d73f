import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_env import Position
from tests.helpers import boards, every_game, make, outside_answers
from tests.reference import SUITS, Board

deal_numbers = st.integers(0, 2**33 - 1) | st.sampled_from([2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**33 - 1])


def follow(board, start, choose, steps, observation="compact"):
    """Step the engine and the reference together, comparing everything."""
    env = make(board.game, observation=observation)
    seen, info = env.reset(options=start)
    for step in range(steps):
        assert Position.from_observation(seen, board.game).observation.tolist() == board.compact()
        assert np.flatnonzero(info["action_mask"]).tolist() == board.legal()
        if not board.moves():
            break
        action = choose(board, step)
        before, board = board, board.after(action)
        seen, reward, terminated, _, info = env.step(action)
        assert reward == pytest.approx((board.cards_up - before.cards_up) / 52)
        assert terminated == (not board.moves())
        assert (info["cards"], info["is_success"], info["illegal"]) == (
            board.cards_up,
            board.cards_up == 52,
            False,
        )
    return board


@every_game
@given(number=deal_numbers, random=st.randoms(use_true_random=True))
def test_random_play_matches_the_reference(game, number, random):
    follow(Board.deal(game, number), {"deal": number}, lambda board, _: random.choice(board.moves()), 30)


@every_game
@pytest.mark.parametrize("observation", ["planes", "compact"])
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_any_board_matches_the_reference(game, observation, data, random):
    start = data.draw(boards(game))
    follow(start, {"board": start.text()}, lambda board, _: random.choice(board.moves()), 15, observation)


@every_game
@settings(max_examples=12)
@given(first=st.integers(0, 2**32))
def test_solutions_match_the_reference(game, first):
    number = next(n for n in range(first, first + 200) if fortress_env.solve(n, game).winnable)
    actions = fortress_env.solve(number, game).actions
    end = follow(Board.deal(game, number), {"deal": number}, lambda _, step: actions[step], len(actions))
    assert end.cards_up == 52


def outside_board(game, record):
    board = Board.empty(game)
    board.up = dict(zip(SUITS, record["foundations"], strict=True))
    board.piles[: len(record["columns"])] = record["columns"]
    for cell, card in enumerate(record.get("cells", [])):
        board.piles[8 + cell] = [card] if isinstance(card, str) else card or []
    return board


def test_deals_match_pysol():
    for record in outside_answers("deals.jsonl"):
        dealt = fortress_env.deal(record["deal"], record["game"])
        assert dealt.observation.tolist() == outside_board(record["game"], record).compact(), record["deal"]


def test_legal_moves_match_pysol():
    for record in outside_answers("playouts.jsonl"):
        env = make(record["game"], observation="compact", max_episode_steps=-1)
        piles = env.unwrapped.game.piles
        seen, info = env.reset(options={"deal": record["deal"]})
        for step in record["steps"]:
            assert seen.tolist() == outside_board(record["game"], step).compact()
            legal = sorted(source * piles + (source if to == "F" else to) for source, to in step["legal"])
            assert np.flatnonzero(info["action_mask"][:-1]).tolist() == legal
            if step.get("move"):
                source, to = step["move"]
                seen, _, _, _, info = env.step(source * piles + (source if to == "F" else to))


def test_pysol_numbers_are_microsoft_ones_only_below_32000():
    assert fortress_env.deal("pysol:31999") == fortress_env.deal(31999)
    assert fortress_env.deal("pysol:32000") != fortress_env.deal(32000)
    assert make().reset(options={"deal": "pysol:31999"})[1]["deal"] == 31999
    assert make().reset(options={"deal": "pysol:32000"})[1]["deal"] == -1


@given(st.binary(min_size=104, max_size=104) | st.tuples(st.integers(0, 103), st.integers(-128, 127)))
def test_a_damaged_observation_is_refused_or_is_a_real_position(damage):
    observation = fortress_env.deal(1).observation.copy()
    if isinstance(damage, bytes):
        observation = np.frombuffer(damage, np.int8)
    else:
        observation[damage[0]] = damage[1]
    try:
        position = Position.from_observation(observation)
    except fortress_env.BoardError:
        return
    assert fortress_env.parse_board(str(position)) == position


def test_damaged_planes_are_refused():
    planes, _ = make().reset(seed=0)
    for plane in range(planes.shape[1]):
        damaged = planes.copy()
        damaged[7, plane] ^= 1
        with pytest.raises(fortress_env.BoardError):
            Position.from_observation(damaged)
