"""Runs a command so that bad input ends in one line, and never in a traceback."""

import gc
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

import typer

from fortress_experiments.cli.stopping import SIGNALLED, leave_at_once
from fortress_experiments.screens.streams import safe_streams, without_controls

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, collecting is a tenth of importing and compiling


def run_script(function: Callable[..., None]) -> None:
    """A function as a `python -m` command."""
    script = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    script.command()(function)
    run_app(script)


def run_app(app: typer.Typer) -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with safe_streams(sys.argv[1:]):
            app()
    except SystemExit as leaving:
        if leaving.code == SIGNALLED + signal.SIGINT:
            leave_at_once("interrupted", signal.SIGINT)
        raise
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory")
    except ValueError as error:
        from fortress_env.errors import FortressError

        if not isinstance(error, FortressError):
            raise
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    sys.exit(without_controls(f"fortress: {message}"))
