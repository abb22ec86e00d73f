"""Runs a function as a `python -m` command."""

import sys
from collections.abc import Callable

import typer

from fortress_env.errors import FortressError


def run_script(function: Callable[..., None]) -> None:
    script = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    script.command()(function)
    try:
        script()
    except (FortressError, OSError) as error:
        sys.exit(f"fortress: {error}")
