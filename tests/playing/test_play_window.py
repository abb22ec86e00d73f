import threading
from contextlib import ExitStack

import numpy as np
import pygame
import pytest

import fortress_env
from fortress_env.render import layout
from fortress_experiments.playing import advice
from fortress_experiments.playing.play_window import PlayWindow
from fortress_experiments.playing.session import Session
from tests.reference import GAME_NAMES
from tests.screens import User, unseen_display
from tests.watching.episodes import LOSS, WIN, WON_AS_DEALT


class Player(User):
    def __init__(self, session):
        super().__init__(PlayWindow(session))
        self.session = session

    def on(self, pile):
        x, y, _ = layout.top_spot(self.session.position, pile)
        return x + 30, y + 40

    def ends_of(self, action):
        source, target = divmod(action, self.session.game.piles)
        x, y, _ = layout.foundation_spot(self.session.game, 0)  # any foundation will do
        return self.on(source), (x + 30, y + 40) if source == target else self.on(target)

    def make(self, actions):
        for action in actions:
            self.drag(*self.ends_of(action))

    def ask(self, key):
        self.press(key)
        self.session.poll(wait=True)
        return self.reads()

    def reads(self):
        return self.window.scene().caption


@pytest.fixture
def start():
    with unseen_display(), ExitStack() as stack:
        yield lambda deal=2, game="fortress": Player(
            stack.enter_context(Session(fortress_env.get_game(game), deal))
        )


@pytest.mark.parametrize(
    "game",
    [
        *(name if name == "fortress" else f"{name}:ranks=6" for name in GAME_NAMES),
        "fortress:columns=12,ranks=5",
        "freecell:columns=3,cells=9,dealt_cells=4,empty=kings,ranks=5",
    ],
)
def test_a_game_is_won_by_dragging_and_clicking(start, game):
    deal = int(fortress_env.solve_many(range(1, 9), game).winnable.argmax()) + 1
    player, win = start(deal, game), fortress_env.solve(deal, game).actions
    for number, action in enumerate(win):
        if number % 2:
            player.make([action])
        else:
            for point in player.ends_of(action):
                player.click(point)
    player.window.tick(1)
    assert (player.session.actions, player.window.scene().ending) == (win, "won")


def test_the_mouse_still_aims_after_a_resize(start):
    player = start()
    pygame.display.set_mode((1000, 400), pygame.RESIZABLE)
    player.make(WIN[:6])
    assert player.session.actions == WIN[:6]


def test_a_double_click_a_right_click_and_all_up_send_a_card_up(start):
    player = start()
    ace = player.on(8)
    player.click(ace)
    player.click(ace)
    assert player.session.actions == [88]
    player.click_button("Undo")
    assert player.session.actions == []
    player.click(ace, pygame.BUTTON_RIGHT)
    assert player.session.actions == [88]
    player.press("r", "a")
    assert player.session.actions == [88]


def test_all_up_finishes_a_game_card_by_card(start):
    player = start()
    for action in WIN[:-4]:
        player.session.move(action)
    player.press("a")
    assert player.session.position.cards_up == 49
    for _ in range(4):
        player.window.tick(1)
    assert player.window.scene().ending == "won"


def test_a_dragged_card_follows_the_pointer_and_returns_if_dropped_nowhere(start):
    player = start()
    player.window.tick(0)
    before, (x, y) = player.sees(), player.on(5)
    player.mouse(pygame.MOUSEBUTTONDOWN, (x, y))
    player.mouse(pygame.MOUSEMOTION, (60, 80))
    assert player.window.scene().lifted[1][:2] == pytest.approx((30, 40), abs=2)
    assert [spot for spot, _ in player.window.scene().outlines] == [
        layout.top_spot(player.session.position, 7)
    ]
    player.mouse(pygame.MOUSEBUTTONUP, (60, 80))
    assert np.array_equal(player.sees(), before)


def test_a_refusal_says_why(start):
    player = start()
    player.make([2])
    assert player.reads() == "10♥ cannot go on 7♥: a column takes same suit, one rank up or down"
    player.make([0])
    assert player.reads() == "10♥ cannot go up before A♥"
    player.click((40, layout.COLUMNS_Y + 9))
    assert player.reads().startswith("Q♦ is covered")
    assert player.session.actions == []


def test_undo_in_the_middle_of_a_drag_lets_go(start):
    player = start()
    player.make(WIN[:1])
    source, target = player.ends_of(WIN[1])
    player.mouse(pygame.MOUSEBUTTONDOWN, source)
    player.mouse(pygame.MOUSEMOTION, target)
    player.press("u")
    player.mouse(pygame.MOUSEBUTTONUP, target)
    assert (player.session.actions, player.window.scene().lifted) == ([], None)


def test_the_end_is_announced_at_once_and_can_be_undone(start):
    player = start(51)
    player.make([93])
    player.window.tick(1)
    assert player.window.scene().ending == "stuck"
    player.press("u")
    assert player.window.scene().ending is None


def test_following_the_hints_wins(start):
    player = start()
    assert player.ask("h").startswith("Hint: ")
    assert len(player.window.scene().outlines) == 2
    for _ in WIN:
        player.session.ask_hint()
        player.session.poll(wait=True)
        player.session.move(player.session.hint)
    assert player.session.ending == "won"


def test_the_solver_says_how_far_to_undo(start):
    player = start()
    player.make(LOSS)
    assert player.ask("w") == player.ask("h") == "This can no longer be won. Undo 2 moves and it can"
    player.press("u", "u")
    assert player.ask("w").startswith("This can still be won")


def test_a_new_deal_can_be_won(start):
    player = start(1)
    assert player.ask("w") == "This deal cannot be won, however it is played"
    player.ask("n")
    assert fortress_env.solve(player.session.deal).winnable


def test_play_goes_on_while_the_solver_thinks_and_its_late_answer_is_dropped(start, monkeypatch):
    asked, release = threading.Event(), threading.Event()

    def slow_solve(position, budget):
        asked.set()
        release.wait(60)
        return fortress_env.solve(position, budget=budget)

    monkeypatch.setattr(advice, "solve", slow_solve)
    player = start()
    player.press("h")
    assert asked.wait(60)
    assert player.reads() == "Thinking..."
    player.make(WIN[:1])
    assert player.session.actions == WIN[:1]
    release.set()
    assert player.ask("w").startswith("This can still be won")
    assert player.session.hint is None


def test_cells_and_kings_refuse_with_their_reasons(start):
    player = start(1, "forecell:columns=6,cells=6,dealt_cells=6,ranks=3")
    game = player.session.game
    player.make([game.action(0, 6)])
    assert player.reads().startswith("cell 1 already holds")
    position = player.session.position
    source, *_ = (
        pile
        for pile, cards in enumerate(position.columns)
        if game.action(pile) in fortress_env.legal_actions(position)
    )
    other = next(pile for pile, cards in enumerate(position.piles) if pile != source and cards[-1] % 13 < 12)
    player.make([game.action(source), game.action(other, source)])
    assert player.reads().endswith("an empty column takes only a king")
    assert len(player.session.actions) == 1


def test_a_new_deal_under_hopeless_rules_says_why_and_keeps_the_game(start):
    player = start(1, "fortress:columns=5,empty=kings,building=suit-down")
    assert player.ask("n").startswith("This game is too seldom winnable")
    assert player.session.deal == 1


def test_a_game_that_is_won_as_it_is_dealt(start):
    player = start(*WON_AS_DEALT)
    assert player.window.scene().ending == "won"
    assert player.ask("h") == player.ask("w") == "Won!"
