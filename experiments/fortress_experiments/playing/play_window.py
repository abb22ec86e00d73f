"""Playing with the mouse."""

import math
from dataclasses import dataclass, replace
from typing import Any

from fortress_env.cards import card_name, suit
from fortress_env.moves import legal_actions
from fortress_env.position import Position
from fortress_env.render import layout
from fortress_env.render.layout import FOUNDATIONS, Spot
from fortress_env.render.motion import sliding
from fortress_env.render.scene import Scene
from fortress_env.render.theme import Tone
from fortress_experiments.playing.session import Session
from fortress_experiments.screens.button_window import Button, ButtonWindow

_DRAG_DISTANCE = 6  # pixels; less is a click by an unsteady hand
_SLIDE_SECONDS = 0.14
_INVITATION = "Drag a card, or click it and then its place. A double or right click sends it up."


@dataclass
class _Hand:
    """The card that the player has chosen."""

    position: Position
    pile: int
    grip: tuple[int, int] | None  # where the button went down, for as long as it is held
    again: bool  # it was chosen already, so this press is a second click
    dragging: bool = False


class PlayWindow(ButtonWindow):
    def __init__(self, session: Session) -> None:
        super().__init__(session.game.title)
        self.session = session
        self._hand: _Hand | None = None
        self._slide: tuple[Position, Spot] | None = None  # into which position, and from where
        self._slid_for = 0.0
        self._sending_from: Position | None = None  # "All up" goes on while the game stays here

    def buttons(self) -> list[Button]:
        session, begun = self.session, bool(self.session.actions)
        return [
            Button("Undo", ("u", "z", "backspace"), session.undo, begun, repeats=True),
            Button("Restart", ("r",), session.restart, begun),
            Button("New deal", ("n",), session.new_deal),
            Button("All up", ("a",), self._send_up),
            Button("Hint", ("h",), session.ask_hint),
            Button("Can this be won?", ("w",), session.ask_winnable),
        ]

    def advance(self, seconds: float) -> None:
        self.session.poll()
        self._slid_for += seconds
        if self._sending_from is self.session.position and self._slid_for >= _SLIDE_SECONDS:
            self._send_up()
        self._let_go_if_stale()

    def scene(self) -> Scene:
        scene, hand = self.session.scene(), self._hand
        scene = replace(scene, caption=scene.caption or ("" if scene.ending else _INVITATION))
        if hand:
            mine = [each for each in legal_actions(scene.position) if self._split(each)[0] == hand.pile]
            outlines = tuple((self._landing(each), Tone.GOOD) for each in mine)
            if hand.dragging:
                lifted = scene.position.piles[hand.pile][-1], self._dragged_spot(hand)
                return replace(scene, move=None, outlines=outlines, lifted=lifted)
            return replace(scene, move=None, outlines=((self._top(hand.pile), Tone.HINT), *outlines))
        if (hint := self.session.hint) is not None:
            spots = self._top(self._split(hint)[0]), self._landing(hint)
            return replace(scene, move=None, outlines=tuple((spot, Tone.HINT) for spot in spots))
        if self._slide and self._slide[0] is scene.position:
            return sliding(scene, self._slide[1], self._slid_for / _SLIDE_SECONDS)
        return scene

    def mouse(self, event: Any) -> None:
        self._let_go_if_stale()
        pygame, hand = self.pygame, self._hand
        if event.type == pygame.MOUSEMOTION:
            if hand and hand.grip and math.dist(hand.grip, self.pointer) > _DRAG_DISTANCE:
                hand.dragging = True
        elif event.type == pygame.MOUSEBUTTONUP:
            if event.button == pygame.BUTTON_LEFT and hand and hand.grip:
                self._release(hand)
        elif event.button == pygame.BUTTON_LEFT:
            self._press()
        elif event.button == pygame.BUTTON_RIGHT:
            self._hand = None
            if (pile := self._pick()) is not None:
                self._move(pile, FOUNDATIONS, self._top(pile))

    def _press(self) -> None:
        hand, self._hand = self._hand, None
        target = layout.pile_at(self.session.game, *self.pointer)
        if hand and target not in (None, hand.pile):
            assert target is not None
            if self._move(hand.pile, target, self._top(hand.pile)):
                return
            # The refusal stays on show, and the press may yet be the start of another card's drag.
            if (pile := self._pick(explain=False)) is not None:
                self._hand = _Hand(self.session.position, pile, self.pointer, again=False)
        elif (pile := self._pick()) is not None:
            self._hand = _Hand(self.session.position, pile, self.pointer, again=hand is not None)

    def _release(self, hand: _Hand) -> None:
        if hand.dragging:
            spot, self._hand = self._dragged_spot(hand), None
            middle = spot.x + spot.width // 2, spot.y + layout.CARD_HEIGHT // 2
            targets = (layout.pile_at(self.session.game, *point) for point in (middle, self.pointer))
            target = next((each for each in targets if each is not None), hand.pile)
            if target != hand.pile:
                self._move(hand.pile, target, spot)
        elif hand.again:
            self._hand = None
            self._move(hand.pile, FOUNDATIONS, self._top(hand.pile))
        else:
            hand.grip = None

    def _pick(self, explain: bool = True) -> int | None:
        """The pile whose top card is under the pointer."""
        position = self.session.position
        card = layout.card_at(position, *self.pointer)
        if card is None:
            return None
        pile = next((pile for pile, cards in enumerate(position.piles) if card in cards), None)
        if pile is not None and position.piles[pile][-1] == card:
            return pile
        if explain:
            covered = f"{card_name(card)} is covered: only the top card of a column moves"
            self.session.tell("A card never leaves a foundation" if pile is None else covered)
        return None

    def _move(self, source: int, target: int, start: Spot) -> bool:
        moved = self.session.move(self.session.game.action(source, None if target == FOUNDATIONS else target))
        if moved:
            self._slide, self._slid_for = (self.session.position, start), 0.0
        return moved

    def _send_up(self) -> None:
        session, before = self.session, self.session.position
        self._sending_from = None
        if session.send_up():
            start = layout.top_spot(before, self._split(session.actions[-1])[0])
            self._slide, self._slid_for = (session.position, start), 0.0
            self._sending_from = session.position if session.can_send_up() else None

    def _let_go_if_stale(self) -> None:
        """Undo and a new deal can come while a card is in the hand."""
        if self._hand and self._hand.position is not self.session.position:
            self._hand = None

    def _split(self, action: int) -> tuple[int, int]:
        return self.session.game.split(action)

    def _top(self, pile: int) -> Spot:
        return layout.top_spot(self.session.position, pile)

    def _landing(self, action: int) -> Spot:
        source, target = self._split(action)
        card = self.session.position.piles[source][-1]
        return (
            layout.foundation_spot(self.session.game, suit(card)) if source == target else self._top(target)
        )

    def _dragged_spot(self, hand: _Hand) -> Spot:
        assert hand.grip
        spot, (x, y) = self._top(hand.pile), self.pointer
        return spot._replace(x=spot.x + x - hand.grip[0], y=spot.y + y - hand.grip[1])
