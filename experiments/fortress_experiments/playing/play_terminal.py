"""Playing by typing."""

import sys
from contextlib import suppress

from fortress_env.cards import read_card
from fortress_env.errors import FortressError
from fortress_env.notation import parse_action
from fortress_experiments.playing.session import Session
from fortress_experiments.screens import console

_MOVES = "Move: '7h 8h' (card onto card), '3 5' (columns), '7h f' or '7h' (foundation)"
_CELLS = "      '7h c' (to a free cell), 'c1 5' (from cell 1)"
_COMMANDS = "Or: (a)ll up, (u)ndo, (r)estart, (n)ew deal, (h)int, (w)innable?, (q)uit"


def play_in_terminal(session: Session) -> None:
    """Until `quit` or the end of the input."""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (loading it gives `input` line editing and history)
    console.make_room()
    manual = "".join(
        f"{line}\n" for line in (_MOVES, _CELLS if session.game.cells else "", _COMMANDS) if line
    )
    below = manual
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
        below = manual if wants_help or console.can_redraw() else ""
        if not wants_help:
            _obey(session, words)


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
