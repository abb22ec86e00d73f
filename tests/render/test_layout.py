"""Pictures under any rules."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_env import Position, get_game
from fortress_env.cards import card_name
from fortress_env.render import image, layout
from fortress_env.render.image import draw_image
from fortress_env.render.lettering import text_width
from fortress_env.render.scene import Scene, title_of
from fortress_env.render.text import draw_text
from tests.helpers import rule_sets
from tests.render.test_rendering import read_card

LONGEST_TITLE = "citadel:columns=3,cells=9,dealt_cells=9,building=other-colour-down,empty=kings,ranks=10"


def stacked(game, longest):
    """Full cells, one column of `longest` cards if there are so many, and the rest beside it."""
    game, cards = get_game(game), np.random.default_rng(longest).permutation(52).tolist()
    cells, others = [[cards.pop()] for _ in range(game.cells)], game.columns - 1
    return Position.from_piles(
        [cards[:longest], *(cards[longest + at :: others] for at in range(others)), *cells], game
    )


def box(spots):
    return (
        min(spot.x for spot in spots),
        min(spot.y for spot in spots),
        max(spot.x + spot.width for spot in spots),
        max(spot.y for spot in spots) + layout.CARD_HEIGHT,
    )


@settings(max_examples=300)
@given(rule_sets(), st.integers(1, 52))
def test_no_piles_overlap_or_leave_the_frame(game, count):
    game = get_game(game)
    piles = [layout.pile_spots(game, pile, count if pile < game.columns else 1) for pile in range(game.piles)]
    piles += [[layout.foundation_spot(game, suit)] for suit in range(4)]
    for one, other in combinations(map(box, piles), 2):
        assert one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]
    for pile, spots in enumerate(piles):
        left, top, right, _ = box(spots)
        assert 0 < left < right < layout.WIDTH
        assert layout.BAR_HEIGHT < top <= max(spot.y for spot in spots) <= layout.TABLE_END - 30
        for x in (left, right - 1):
            assert layout.pile_at(game, x, top + 9) == (pile if pile < game.piles else layout.FOUNDATIONS)


@given(rule_sets())
def test_a_deal_shows_whole_and_play_needs_no_second_lane(game):
    position = fortress_env.deal(1, game)
    assert layout.cards_end(position) <= layout.TABLE_END
    longest = max(map(len, position.columns)) + position.game.ranks - 1
    assert len({spot.x for spot in layout.pile_spots(position.game, 0, longest)}) == 1


@pytest.mark.parametrize("game", ["fortress:columns=12", "fortress:columns=3", LONGEST_TITLE])
@pytest.mark.parametrize("longest", [18, 30, 52])
def test_every_card_can_be_read_at_the_extremes(game, longest):
    position = stacked(game, longest)
    frame = draw_image(Scene(position))
    assert all(read_card(frame, spot) == card for card, spot in layout.card_spots(position).items())


@given(rule_sets(), st.integers(0, 52), st.sampled_from([None, 18]))
def test_the_text_has_every_card_within_eighty_letters(game, longest, most_lines):
    position = stacked(game, longest)
    text = draw_text(Scene(position, title_of(position.game, 32000), "move 100"), most_lines=most_lines)
    assert max(map(len, text.splitlines())) < 80
    assert sorted(w for w in text.split() if w[0] != "-" and w[-1] in "♣♦♥♠") == sorted(
        map(card_name, range(52))
    )


def test_columns_too_long_for_the_terminal_lie_on_their_sides():
    deep, usual = (Scene(fortress_env.deal(1, game)) for game in ("fortress:columns=3", "fortress"))
    lines = draw_text(deep, most_lines=18).splitlines()
    assert len(lines) <= 18 < len(draw_text(deep).splitlines())
    assert " ".join(lines[-2:]).split() == ["3", *map(card_name, deep.position.columns[2])]
    assert draw_text(usual, most_lines=18) == draw_text(usual)


@pytest.mark.parametrize(
    "game", [LONGEST_TITLE, "freecell:cells=2,dealt_cells=2,empty=kings", "fortress:columns=7,ranks=9"]
)
def test_no_part_of_a_long_title_is_cut_off(game, monkeypatch):
    position, shown = fortress_env.deal(1, game), []

    def write(frame, text, x, y, style, align="left", room=layout.WIDTH):
        assert text_width(text, style) <= room
        shown.append(text)

    draw_image(Scene(position))  # the table is kept, so it must not be made with the stand-in
    monkeypatch.setattr(image, "write", write)
    draw_image(Scene(position, f"{title_of(position.game, 32000)} · heuristic", "move 100 of 500"))
    assert all(part in " ".join(shown) for part in ["deal 32000 · heuristic", *game.split(":")[1].split(",")])


def test_an_empty_column_that_takes_only_kings_shows_it():
    plain, kings = (Scene(Position.from_piles([[12]], game)) for game in ("freecell", "freecell:empty=kings"))
    assert (draw_text(plain).count("(K)"), draw_text(kings).count("(K)")) == (0, 7)
    differs = (draw_image(plain) != draw_image(kings)).any(axis=2)
    places = (box([layout.pile_spot(kings.position.game, pile)]) for pile in range(12))
    marked = [differs[top:bottom, left:right].any() for left, top, right, bottom in places]
    assert marked == [False] + [True] * 7 + [False] * 4
