"""Small JSON files of figures, each with the command and the machine that made it."""

import json
import os
import platform
import shlex
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fortress_env.files import write_file

FORMAT = 1


def write_summary(path: Path, figures: dict[str, Any]) -> None:
    machine = {"processor": _processor(), "cores": os.cpu_count(), "python": platform.python_version()}
    machine |= {name: version(name) for name in ("fortress-env", "gymnasium", "numba", "numpy")}
    summary = {"format": FORMAT, "command": shlex.join(["fortress", *sys.argv[1:]]), "machine": machine}
    write_file(path, (json.dumps(summary | figures, indent=1) + "\n").encode())


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())
