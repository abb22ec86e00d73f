import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fortress_env
from fortress_env import Position
from fortress_env.cards import card_name
from fortress_env.render import layout
from fortress_env.render.faces import MARGIN, card_sprite
from fortress_env.render.image import draw_image
from fortress_env.render.lettering import Style, write
from fortress_env.render.scene import Scene
from fortress_env.render.sprites import stamp
from fortress_env.render.text import draw_text
from fortress_env.render.theme import GOLD
from tests.helpers import every_game, make, make_vec, random_legal

WIN = fortress_env.solve(2).actions
STUCK_DEAL = next(n for n in range(1, 200) if fortress_env.legal_actions(fortress_env.deal(n)) == [100])


def last_picture(mode, actions, deal=2, every_step=True, **options):
    env = make(render_mode=mode, **options)
    env.reset(options={"deal": deal})
    for action in actions:
        if every_step:
            env.render()
        env.step(action)
    return env.render()


def read_card(frame, spot):
    """The card whose corner strip is what the frame shows at this spot."""
    rows = 12 if spot.face.small_print else 20
    seen = frame[spot.y + 2 : spot.y + rows, spot.x + 4 : spot.x + spot.width - 4].astype(int)
    strips = np.array([card_sprite(card, spot.face) for card in range(52)])
    strips = strips[:, MARGIN + 2 : MARGIN + rows, MARGIN + 4 : MARGIN + spot.width - 4, :3]
    errors = np.abs(strips - seen).mean(axis=(1, 2, 3))
    return errors.argmin() if errors.min() < 10 else None


@every_game
@pytest.mark.parametrize("longest", [7, 19, 20, 21, 52])
def test_every_card_can_be_read_in_the_longest_column(game, longest):
    cards = np.random.default_rng(longest).permutation(52).tolist()
    position = Position.from_piles([cards[:longest], *(cards[longest + at :: 7] for at in range(7))], game)
    frame = draw_image(Scene(position))
    assert all(read_card(frame, spot) == card for card, spot in layout.card_spots(position).items())
    assert sorted(
        word for word in draw_text(Scene(position)).split() if word[0] != "-" and word[-1] in "♣♦♥♠"
    ) == sorted(map(card_name, range(52)))


@every_game
def test_frames_are_fresh_and_of_one_even_size(game):
    env, random = make(game, render_mode="rgb_array"), np.random.default_rng(0)
    mask = env.reset(seed=3)[1]["action_mask"]
    first = env.render()
    env.step(random_legal(mask, random))
    second = env.render()
    assert (first.shape, first.dtype) == (second.shape, second.dtype) == ((672, 896, 3), np.uint8)
    assert not np.array_equal(first, second)
    kept, second[:] = second.copy(), 0
    assert np.array_equal(env.render(), kept)


@every_game
@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_a_batch_draws_what_single_environments_draw(game, mode):
    batch, singles = make_vec(game, 3, render_mode=mode), [make(game, render_mode=mode) for _ in range(3)]
    actions = random_legal(batch.reset(seed=[4, 5, 6])[1]["action_mask"], np.random.default_rng(0))
    batch.render()
    batch.step(actions)
    for row, (env, picture) in enumerate(zip(singles, batch.render(), strict=True)):
        env.reset(seed=4 + row)
        env.render()
        env.step(actions[row])
        assert np.array_equal(env.render(), picture)


@pytest.mark.parametrize("every_step", [True, False])
def test_the_last_move_is_marked(every_step):
    before, after = fortress_env.replay(fortress_env.deal(2), WIN[:12])[-2:]
    card = before.piles[WIN[11] // 10][-1]
    frame = last_picture("rgb_array", WIN[:12], every_step=every_step)
    ringed = [
        each for each, at in layout.card_spots(after).items() if tuple(frame[at.y - 1, at.x + 30]) == GOLD
    ]
    assert ringed == [card]
    assert f"[{card_name(card)}]" in last_picture("ansi", WIN[:12], every_step=every_step)


def test_every_card_that_an_assisted_action_moved_is_marked():
    board = Position.from_piles([[9, 10, 11], [12], [8, 25, 24], [7]])
    env = make(render_mode="ansi", carry_runs=True)
    env.reset(options={"board": board})
    env.render()
    env.step(1)
    assert all(f"[{name}]" in env.render() for name in ("10♣", "J♣", "Q♣"))
    assert "3 cards moved" in env.render()


@pytest.mark.parametrize(
    ("words", "actions", "options"),
    [
        ("Won!", WIN, {}),
        ("No move left", [], {"deal": STUCK_DEAL}),
        ("No move left", [100], {"deal": STUCK_DEAL}),
        ("Conceded", [100], {"concede": "always"}),
        ("Ended by an illegal action", [100], {"on_illegal": "end"}),
        ("an illegal action: nothing moved", [100], {}),
    ],
)
def test_the_ending_is_named(words, actions, options):
    assert last_picture("ansi", actions, **options).splitlines()[-1] == words


def test_the_ending_is_drawn_large_and_hides_no_card():
    position = fortress_env.deal(STUCK_DEAL)
    changed = (draw_image(Scene(position)) != draw_image(Scene(position, ending="stuck"))).any(axis=2)
    assert changed.sum() > 25_000
    assert not changed[
        : max(spot.y for spot in layout.card_spots(position).values()) + layout.CARD_HEIGHT
    ].any()


@every_game
def test_a_point_on_a_top_card_finds_it_and_its_pile(game):
    position = fortress_env.deal(5, game)
    for pile, cards in enumerate(position.piles):
        x, y, _ = layout.top_spot(position, pile)
        assert layout.pile_at(position.game, x + 1, y + 50) == pile
        assert layout.card_at(position, x + 1, y + 50) == (cards[-1] if cards else None)
    x, y, _ = layout.foundation_spot(position.game, 3)
    assert layout.pile_at(position.game, x + 70, y) == layout.FOUNDATIONS


@given(st.integers(-40, 40), st.integers(-40, 40))
def test_a_sprite_is_cut_at_the_edges(x, y):
    surround = np.zeros((120, 120, 3), np.uint8)
    frame, sprite = (
        np.zeros((20, 20, 3), np.uint8),
        np.random.default_rng(0).integers(0, 256, (9, 13, 4), np.uint8),
    )
    stamp(frame, sprite, x, y)
    stamp(surround, sprite, x + 50, y + 50)
    assert np.array_equal(frame, surround[50:70, 50:70])


def test_long_and_foreign_words_stay_in_their_room():
    frame = np.zeros((40, 400, 3), np.uint8)
    write(frame, "modèle 模型\n" * 99, 10, 20, Style(17), room=200)
    assert frame[:, 130:210].any()
    assert not frame[:, 213:].any()


def test_accents_greek_and_cyrillic_have_their_own_letters():
    def drawn(text):
        frame = np.zeros((40, 60, 3), np.uint8)
        write(frame, text, 10, 20, Style(17, bold=True))
        return frame.tobytes()

    assert len({drawn(letter) for letter in "eéèλπЖЯ?模"}) == 9
    assert drawn("e\u0301") == drawn("é")


def test_cells_are_numbered_as_moves_name_them():
    position = Position.from_piles([[12], *[[]] * 8, [25]], "freecell")
    lines, frame = draw_text(Scene(position)).splitlines(), draw_image(Scene(position))
    assert lines[3].index("c2") == lines[4].index("K♦")
    labels = [
        frame[layout.BAR_HEIGHT : layout.TOP_ROW_Y - 4, spot.x : spot.x + spot.width, 0] > 150
        for spot in (layout.pile_spot(position.game, cell) for cell in range(8, 12))
    ]
    assert len({label.tobytes() for label in labels if label.any()}) == 4


def test_the_window_shows_the_frame_and_stays_out_of_copies(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    env = make(render_mode="human")
    env.reset(options={"deal": 2})
    env.step(WIN[0])
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, last_picture("rgb_array", WIN[:1]))
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        twin.step(WIN[1])
        twin.close()
    env.step(WIN[1])
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(WIN[2])
    env.step(WIN[3])
    assert not pygame.display.get_init()


def test_a_batch_is_tiled_in_one_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    envs = make_vec(num_envs=2, render_mode="human")
    envs.reset(seed=0)
    assert pygame.display.get_surface().get_size() == (900, 336)
    envs.close()
