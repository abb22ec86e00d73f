"""Playing by typing."""

import sys
import textwrap
from contextlib import suppress

from fortress_env.cards import read_card
from fortress_env.errors import FortressError
from fortress_env.games import Empty, Game
from fortress_env.notation import example_move, parse_action
from fortress_experiments.playing.session import Session
from fortress_experiments.screens import console

_COMMANDS = "Or: (a)ll up, (u)ndo, (r)estart, (n)ew deal, (h)int, (w)innable?, (q)uit"


def play_in_terminal(session: Session) -> None:
    """Until `quit` or the end of the input."""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (loading it gives `input` line editing and history)
    console.make_room()
    manual = _manual(session.game)
    below = rules_and_manual = f"{textwrap.fill(session.game.in_words(), 79)}\n{manual}"
    while True:
        console.show(session.scene(), below)
        try:
            words = input("> ").strip()
        except UnicodeDecodeError:
            words = "\ufffd"
        except EOFError:
            words = "quit"
        if not sys.stdin.isatty() or words == "quit":
            console.say("\n")
        if words.lower() in ("q", "quit", "exit"):
            return
        wants_help = words.lower() in ("", "?", "help")
        below = rules_and_manual if wants_help else manual if console.can_redraw() else ""
        if not wants_help:
            _obey(session, words)


def _manual(game: Game) -> str:
    to_empty = f"'{'kh' if game.empty is Empty.KINGS else 'qh'} e' (to an empty column)"
    cells = ", 'qh c' (to a cell), 'c1 3' (from cell 1)" if game.cells else ""
    return (
        f"Move: '{example_move(game)}' (card onto card), '1 3' (columns), 'qh f' or 'qh' (foundation),\n"
        f"      {to_empty}{cells}\n{_COMMANDS}\n"
    )


def _send_all_up(session: Session) -> None:
    while session.send_up() and session.can_send_up():
        pass


def _obey(session: Session, words: str) -> None:
    commands = {
        "undo": session.undo,
        "restart": session.restart,
        "new": session.new_deal,
        "new deal": session.new_deal,
        "all up": lambda: _send_all_up(session),
        "hint": session.ask_hint,
        "winnable": session.ask_winnable,
    }
    commands |= {name[0]: command for name, command in commands.items()}
    if command := commands.get(words.lower().rstrip("?")):
        command()
        if session.thinking and console.can_redraw():
            console.show(session.scene())
        session.poll(wait=True)
        return
    try:
        session.move(parse_action(session.position, words if read_card(words) is None else f"{words} f"))
    except FortressError as error:
        session.tell(str(error))
