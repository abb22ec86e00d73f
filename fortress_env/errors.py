"""The errors that this project raises on purpose."""

import importlib
from types import ModuleType


class FortressError(ValueError):
    """Bad input. The message names the cause, and nothing has been changed."""


class BoardError(FortressError):
    """A text or an observation that is not a position of the game."""


class IllegalActionError(FortressError):
    """An action that the position does not allow."""


class UnknownOptionError(FortressError, TypeError):
    """An unknown keyword. Libraries such as TorchRL probe for one, and expect Python's own type and words."""


class MissingExtraError(FortressError, ImportError):
    """A feature whose optional libraries are not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs one of the project's extras, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name}: run pip install "fortress-env[{extra}]"'
        ) from error
