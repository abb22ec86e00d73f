"""A person's game: the moves so far, and the solver's advice. The window and the terminal both drive it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from fortress_env import deals
from fortress_env.cancellation import cancelled_by
from fortress_env.deals import Deal
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.moves import replay
from fortress_env.notation import describe_action, why_illegal
from fortress_env.position import Position
from fortress_env.render.scene import ENDINGS, Move, Scene, ending_of, move_between, title_of
from fortress_env.render.theme import Tone
from fortress_experiments.playing.advice import Advice, Adviser, safe_action
from fortress_experiments.screens.picking import winnable_deal


class Session:
    def __init__(self, game: Game, deal: Deal) -> None:
        self.game = game
        self._adviser = Adviser()
        # The solver works on this thread, and `poll` hands its answers back to the caller's.
        self._worker = ThreadPoolExecutor(1, "solver")
        self._question: tuple[Future[Any], Callable[[Any], None], threading.Event] | None = None
        self._message: tuple[str, Tone] | None = None
        self.hint: int | None = None
        self._start(deal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._drop_question()
        self._worker.shutdown(wait=False)

    @property
    def position(self) -> Position:
        return self._positions[-1]

    @property
    def ending(self) -> str | None:
        return ending_of(self.position)

    @property
    def thinking(self) -> bool:
        return self._question is not None

    def scene(self) -> Scene:
        move = self._last_move()
        words, tone = self._message or (move.words if move else "", Tone.PLAIN)
        return Scene(
            self.position,
            title_of(self.game, self.deal),
            count=f"move {len(self.actions)}",
            caption=words,
            caption_tone=tone,
            move=move,
            ending=self.ending,
        )

    def tell(self, words: str, tone: Tone = Tone.BAD) -> None:
        self._message = words, tone

    def move(self, action: int) -> bool:
        """Make a move, or say why not."""
        if self.ending:
            self.tell(
                ENDINGS[self.ending] + ("" if self.ending == "won" else ": undo, restart or deal again")
            )
        elif reason := why_illegal(self.position, action):
            self.tell(reason)
        else:
            self._positions.append(replay(self.position, [action])[1])
            self.actions.append(action)
            self._changed()
            return True
        return False

    def send_up(self) -> bool:
        """Put up one card that is no longer needed, or say that there is none."""
        action = safe_action(self.position)
        if action is None:
            self.tell("No card can safely go up", Tone.PLAIN)
        return action is not None and self.move(action)

    def can_send_up(self) -> bool:
        return safe_action(self.position) is not None

    def undo(self) -> None:
        if self.actions:
            self._positions.pop()
            self.actions.pop()
            self._changed()
        else:
            self.tell("There is no move to undo")

    def restart(self) -> None:
        self._start(self.deal)

    def new_deal(self) -> None:
        self._ask("Finding a winnable deal...", lambda: winnable_deal(self.game), self._start)

    def ask_hint(self) -> None:
        self._ask_adviser(self._give_hint)

    def ask_winnable(self) -> None:
        self._ask_adviser(lambda advice: self.tell(advice.words, advice.tone))

    def poll(self, wait: bool = False) -> None:
        """Take the solver's answer if it is ready."""
        if self._question and (wait or self._question[0].done()):
            future, use, _ = self._question
            try:
                answer = future.result()
            except FortressError as error:
                # A long title would push the reason out of the window, and it is on show already.
                self.tell(str(error).replace(self.game.title, "This game"))
            else:
                use(answer)
            self._question = None

    def _start(self, deal: Deal) -> None:
        self._positions = [deals.deal(deal, self.game)]
        self.deal = deals.check_deal(deal)
        self.actions: list[int] = []
        self._changed()

    def _changed(self) -> None:
        self._drop_question()  # its answer would be about another position
        self._message = None
        self.hint = None

    def _last_move(self) -> Move | None:
        return move_between(self._positions[-2], self.actions[-1], self.position) if self.actions else None

    def _give_hint(self, advice: Advice) -> None:
        self.hint = advice.action
        if advice.action is None:
            self.tell(advice.words, advice.tone)
        else:
            self.tell(f"Hint: {describe_action(self.position, advice.action)}", Tone.HINT)

    def _ask_adviser(self, use: Callable[[Advice], None]) -> None:
        start, actions = self._positions[0], list(self.actions)
        self._ask("Thinking...", lambda: self._adviser.advise(start, actions), use)

    def _ask(self, meanwhile: str, work: Callable[[], Any], use: Callable[[Any], None]) -> None:
        self._drop_question()
        dropped = threading.Event()

        def run() -> Any:
            with cancelled_by(dropped):
                return work()

        self._question = self._worker.submit(run), use, dropped
        self.tell(meanwhile, Tone.HINT)

    def _drop_question(self) -> None:
        if self._question:
            future, _, dropped = self._question
            future.cancel()
            dropped.set()
        self._question = None
