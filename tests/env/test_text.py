import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_env import ALL_ASSISTS, FortressError, deal, replay, score_answer, solution_prompt, solve
from fortress_env.cards import SUIT_NAMES, card_code, card_name, rank, suit
from fortress_env.text.reading import LONGEST_ANSWER, read_moves
from fortress_env.wrappers import as_text
from tests.helpers import make

RANKS = "ace two three four five six seven eight nine ten jack queen king".split()  # noqa: SIM905


def won_deal(game):
    number = 1 + int(np.argmax(fortress_env.solve_many(range(1, 60), game).winnable))
    return deal(number, game), solve(number, game).actions


def written(start, actions, name=card_code, up="foundation", form="{} to {}"):
    game, moves = start.game, []
    for position, action in zip(replay(start, actions), actions, strict=False):
        source, target = game.split(action)
        if source == target:
            place = up
        elif target >= game.columns:
            place = f"cell {target - game.columns + 1}"
        else:
            place = name(position.piles[target][-1]) if position.piles[target] else f"column {target + 1}"
        moves.append(form.format(name(position.piles[source][-1]), place))
    return moves


def numbered(moves, form="{}. {}"):
    return "\n".join(form.format(number, move) for number, move in enumerate(moves, 1))


def in_full(card):
    return f"the {RANKS[rank(card)].title()} of {SUIT_NAMES[suit(card)].title()}"


def described(start, actions):
    return list(map(fortress_env.describe_action, replay(start, actions), actions, strict=False))


STYLES = {
    "lines": lambda *win: "\n".join(written(*win)),
    "short": lambda *win: "\r\n".join(written(*win, up="f", form="{} {}")).lower(),
    "short on one line": lambda *win: ", ".join(written(*win, up="f", form="{} {}")),
    "arrows": lambda *win: "; ".join(written(*win, name=card_name, up="F", form="{}→{}")),
    "described": lambda *win: numbered(described(*win)),
    "described in prose": lambda *win: "First " + ", then ".join(described(*win)) + ". That wins!",
    "in full": lambda *win: numbered(
        written(*win, in_full, "the foundation", "Move {} onto {}."), "Step {}: {}"
    ),
    "markdown": lambda *win: numbered(written(*win, card_name, form="**{}** -> `{}`"), "**{})** {}"),
    "emoji": lambda *win: "\n".join(
        written(*win, lambda card: card_name(card) + "\ufe0f", form="- {} to {}")
    ),
    "json": lambda *win: f"```json\n{json.dumps({'moves': written(*win)})}\n```",
    "table": lambda *win: "| # | Move |\n|--|--|\n" + numbered(written(*win), "| {} | {} |"),
    "reasons": lambda *win: numbered(written(*win, form="{} to {} (frees KS), so that QS to KS is next")),
    "chatty": lambda *win: (
        "Sure! I could put KS on QS, but no.\nColumn 1: 7H 8H\n\n1. Free the aces.\n2. Build runs.\n\n"
        f"{numbered(written(*win))}\n\nAfter KH to foundation, the game is won."
    ),
    "dashes": lambda *win: numbered(written(*win), "{} - {}"),
    "remarks": lambda *win: numbered(
        written(*win, form="After that, move {} to {} — exposes 8H in column 2")
    ),
    "after a look": lambda *win: (
        "I see the AH in column 3 and AS in column 2. The 5H on 6H is a run.\n" + "\n".join(written(*win))
    ),
    "after a plan": lambda *win: "1. Get AH to the foundation\n2. Build runs\n\n" + numbered(written(*win)),
    "fenced": lambda *win: "KS to QS is bad.\n```\n" + "\n".join(written(*win)) + "\n```",
    "a sequence that wins": lambda *win: "Here is a sequence that wins: " + ", ".join(written(*win)),
    "a tag each": lambda *win: (
        f"<answer>{''.join(written(*win, form='<move>{} to {}</move>'))}</answer> <answer>"
    ),
    "json objects": lambda *win: json.dumps(
        {
            "why": "because KS to QS",
            "moves": [
                dict(zip(["card", "to"], m.split(" to "), strict=True)) for m in written(*win, card_name)
            ],
        }
    ),
    "json pairs": lambda *win: json.dumps([move.split(" to ") for move in written(*win)], indent=1),
    "table of cells": lambda *win: numbered(written(*win, form="{} | {}"), "| {} | {} |"),
    "latex": lambda *win: "\n".join(written(*win, form=r"$\text{{{}}} \to \text{{{}}}$")),
    "thinking": lambda *win: "<think>1. KS to QS\nNo.</think>\n" + "\n".join(written(*win)),
    "tagged": lambda *win: (
        "1. KS to QS fails.\n<answer>\n" + "\n".join(written(*win)) + "\n</answer> KS to QS"
    ),
    "final": lambda *win: "1. KS to QS\nThat fails.\n\n**Final answer:**\n" + numbered(written(*win)),
    "numbered on one line": lambda *win: numbered(written(*win)).replace("\n", " "),
    "short and numbered on one line": lambda *win: numbered(written(*win, up="f", form="{} {}")).replace(
        "\n", " "
    ),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("game", ["fortress", "freecell", "fortress-4x4"])
def test_a_win_is_read_however_it_is_written(game, style):
    start, actions = won_deal(game)
    score = score_answer(start, STYLES[style](start, actions))
    assert (score.reason, score.won, score.cards, score.actions) == (None, True, 52, actions)
    assert score.first_illegal is score.losing_move is None


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("3 5\n2 f\nc1 4", ["3 5", "2 foundation", "cell 1 4"]),
        ("1. 3 -> 5\n2. 10-2", ["3 5", "10 2"]),
        ("Move the top card of column 2 to column 7.", ["column 2 column 7"]),
        ("Put 10h on top of the Jh, and send AS up", ["TH JH", "AS foundation"]),
        ("AS, 2S and 3S to the foundation", ["AS foundation", "2S foundation", "3S foundation"]),
        ("7H (column 3) to 8H (column 5)", ["7H column 3 8H"]),
        ("7H in col 3 goes onto the 8H in col 5", ["7H column 3 8H"]),
        ("7H to column 5 (8H)", ["7H column 5"]),
        ("KH to an empty column; 2C to a free cell", ["KH column", "2C cell"]),
        ("2C from the free cell to the clubs foundation", ["2C foundation"]),
        ("Move AC up to its foundation", ["AC foundation"]),
        ("♥10 => ♥J", ["TH JH"]),
        ("The 7H is on the 8H, as far as I can see.", []),
        (
            "1. 3D to free cell 2. 4D to another free cell 3. KS to the now-empty column 2",
            ["3D cell", "4D cell", "KS column 2"],
        ),
        ("The AH in column 3 is buried. So I think that QH to KH is best.", ["QH KH"]),
        ("To free AH, put 8C in an open cell.", ["8C cell"]),
        ("Take 8C (from column 1) and put it on 9C", ["8C column 1 9C"]),
        ("Move 8C, from column 1, over to 9C. 7C can go to F1.", ["8C column 1 9C", "7C foundation"]),
        ("8C (column 1 → column 3)", ["8C column 1 column 3"]),
        ("7H on 8H, 6H on 7H to free AC to go up. 5H on 6H", ["7H 8H", "6H 7H", "5H 6H"]),
        ("move(8C, foundation)\n| 7C | column 1 | 8C |", ["8C foundation", "7C 8C"]),
        ("1. 7H to column 2. This frees AC.\n2. AC to F", ["7H column 2", "AC foundation"]),
        ("I give up.", ["concede"]),
        ("1. 7H to 8H\n2. Now the other one\n3. AS to F", ["7H 8H", "", "AS foundation"]),
        ("7H to 8H\n1Z to 8H\n9H to nowhere", ["7H 8H", "", ""]),
    ],
)
def test_moves_are_found_among_other_words(text, moves):
    assert [" ".join(move.parts) for move in read_moves(text)] == moves


def test_the_first_illegal_move_ends_the_replay():
    start, actions = won_deal("fortress")
    moves = written(start, actions)
    for wrong, reason in [
        ("KS to foundation", "K♠"),
        ("do something clever", "cannot read"),
        ("1 40", "no column 40"),
    ]:
        score = score_answer(start, numbered([*moves[:30], wrong, *moves[30:]]))
        assert (score.won, score.first_illegal, score.losing_move) == (False, 30, None)
        assert score.cards == replay(start, actions[:30])[-1].cards_up
        assert score.reason.startswith("move 31: ")
        assert reason in score.reason


def test_the_losing_move_is_the_one_that_the_solver_proves_lost():
    start, actions = won_deal("fortress")
    positions = replay(start, actions)
    steps, blunders = np.nonzero(fortress_env.grade_moves(positions[:-1]).unwinnable)
    line = [*actions[: steps[-1]], int(blunders[-1])]
    line += [a for a in fortress_env.legal_actions(replay(start, line)[-1])[:1] if a != start.game.concede]
    score = score_answer(start, "\n".join(written(start, line)))
    assert (score.won, score.first_illegal, score.losing_move) == (False, None, steps[-1])


def test_a_lost_deal_has_no_losing_move():
    start = deal(1)
    assert not solve(start).winnable
    score = score_answer(1, written(start, fortress_env.legal_actions(start)[:1])[0])
    assert (len(score.actions), score.losing_move) == (1, None)


@pytest.mark.parametrize(
    "text", ["", "I cannot solve this.", None, 7, b"7h 8h", "x" * (LONGEST_ANSWER + 1)], ids=type
)
def test_an_answer_with_no_moves_gets_a_reason(text):
    score = score_answer(deal(2), text)
    assert (score.won, score.cards, score.first_illegal, score.actions) == (False, 0, None, [])
    assert score.reason


PIECES = "7H/10♠/to/on/from/column 3/cell/f/1./(/)/,/\n/<answer>/-/99/ſ/\u212a♠/empty/concede"


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES.split("/"))).map(" ".join)))
def test_no_text_raises(text):
    score = score_answer(deal(2), text)
    assert not score.won
    assert score.reason


@pytest.mark.parametrize(
    ("game", "said", "unsaid"),
    [
        ("fortress", ["10 columns", "higher or lower", "any card"], ["cell"]),
        ("forecell", ["8 columns", "4 cells", "other colour", "only a king", "Cell 4: 6H"], ["or lower"]),
        ("stronghold:ranks=5", ["1 cell", "any suit", "clubs up to 8C"], ["same suit"]),
    ],
)
def test_a_prompt_states_the_rules_of_its_game(game, said, unsaid):
    for prompt in solution_prompt(deal(1, game)), as_text(make(game)).reset(options={"deal": 1})[0]:
        assert [words for words in said + unsaid if words in prompt] == said
        assert f"Column 1: {' '.join(map(card_code, deal(1, game).columns[0]))}\n" in prompt


def test_a_game_is_won_in_words():
    start, actions = won_deal("freecell")
    env = as_text(make("freecell"), rules=False)
    assert "solitaire" in env.reset(options={"board": start})[0]
    for move in written(start, actions):
        prompt, _, terminated, _, info = env.step(f"Hmm, KS on QS is bad. <answer>{move}</answer>")
        assert prompt in env.observation_space
        assert ("solitaire" in prompt, info["illegal"], info["reason"]) == (False, False, "")
    assert terminated
    assert prompt.endswith("You have won.")


@pytest.mark.parametrize("game", ["fortress", "freecell"])
@pytest.mark.parametrize("options", [{}, ALL_ASSISTS], ids=["plain", "assisted"])
def test_each_listed_move_is_that_action(game, options):
    env, twin, random = as_text(make(game, **options)), make(game, **options), np.random.default_rng(0)
    start, actions = won_deal(game)
    for position in replay(start, actions)[:-10:4]:
        prompt, info = env.reset(options={"board": position})
        twin.reset(options={"board": position})
        listed = prompt.partition("Legal moves:\n")[2].partition("\n\n")[0].splitlines()
        legal = np.flatnonzero(info["action_mask"])
        assert len(listed) == len(legal)
        index = random.integers(len(legal))
        env.step(listed[index]), twin.step(legal[index])
        assert env.unwrapped.position == twin.unwrapped.position


def test_a_reply_with_no_legal_move_is_an_illegal_step():
    env = as_text(gymnasium.make("Fortress-v0", max_episode_steps=3))
    env.reset(options={"deal": 2})
    for reply, truncates in [("banana \x1b[2J é", False), ("KS to foundation", False), (None, True)]:
        prompt, reward, terminated, truncated, info = env.step(reply)
        assert (reward, terminated, truncated, info["illegal"]) == (0, False, truncates, True)
        assert info["reason"]
        assert info["reason"] in prompt
        assert prompt in env.observation_space
    assert env.unwrapped.position == deal(2)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_wrapper_passes_the_checker_and_refuses_a_batch():
    check_env(as_text(make("fortress-6x5")), skip_render_check=True)
    with pytest.raises(FortressError, match="SyncVectorEnv"):
        as_text(gymnasium.make_vec("Fortress-v0", 2))


def test_text_needs_no_torch():
    program = (
        "import sys; sys.modules['torch'] = None; import fortress_env as f; "
        "f.wrappers.as_text(f.FortressEnv()).reset(); print(f.score_answer(2, 'KS to QS').first_illegal)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "0\n"
