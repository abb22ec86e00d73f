"""A call packed for another machine, which makes it only if it runs exactly the same code."""

import hashlib
import importlib
import pickle
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from fortress_env.errors import FortressError

_PACKAGES = ("fortress_env", "fortress_agents", "fortress_experiments")
_SUFFIXES = (".py", ".json", ".safetensors")


def _describe_code() -> str:
    """A version number would miss edits between releases, so this hashes the sources and the weights."""
    digest = hashlib.blake2b(digest_size=6)
    for package in _PACKAGES:
        folder = Path(importlib.import_module(package).__path__[0])
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")):
            if name.endswith(_SUFFIXES) and not any(part.startswith(".") for part in name.split("/")):
                # Git on Windows changes line ends.
                digest.update(name.encode() + (folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return f"Fortress {digest.hexdigest()} on Python {sys.version_info.major}.{sys.version_info.minor}"


# Read on import, since a worker goes on running what it loaded even after its files are updated.
CODE = _describe_code()


class _CallOnLoading:
    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class Packer:
    def __init__(self) -> None:
        self._users_modules = _modules_in(Path.cwd())

    def pack(self, function: Callable[..., Any], *arguments: Any) -> bytes:
        """Bytes on which `pickle.loads` makes the call, so that a scheduler needs none of our code.

        Modules in the working folder, such as a user's agent, travel as code rather than by name.
        """
        added = self._users_modules.keys() - cloudpickle.list_registry_pickle_by_value()
        for name in added:
            cloudpickle.register_pickle_by_value(self._users_modules[name])
        try:
            call = cloudpickle.dumps((function, arguments))
        except (Exception, SystemExit) as error:
            raise FortressError(f"cannot send the job to the workers: {error}") from error
        finally:
            for name in added:
                cloudpickle.unregister_pickle_by_value(self._users_modules[name])
        return pickle.dumps(_CallOnLoading(unpack_and_call, CODE, call))


def unpack_and_call(senders_code: str, call: bytes) -> Any:
    """Checked for every call, since a worker can join at any time. Other releases call it by this name."""
    if senders_code != CODE:
        raise FortressError(
            f"a worker on {platform.node()} runs {CODE}, but this is {senders_code}: "
            "install the same code everywhere, and restart the workers"
        )
    try:
        function, arguments = pickle.loads(call)
    except SystemExit as error:  # Dask would take it as the order to stop the worker
        raise FortressError(f"an agent called sys.exit({error.code!r}) as a worker loaded it") from error
    return function(*arguments)


def _modules_in(folder: Path) -> dict[str, ModuleType]:
    return {
        name: module
        for name, module in list(sys.modules.items())
        if name.isidentifier()
        and name not in _PACKAGES
        and getattr(module, "__name__", None) == name
        and _is_in(module, folder / name)
    }


def _is_in(module: ModuleType, stem: Path) -> bool:
    places = [vars(module).get("__file__"), *vars(module).get("__path__", ())]
    return any(Path(place).absolute() in (stem, stem.with_suffix(".py")) for place in places if place)
