"""Small JSON files of figures, each with the command and the machine that made it."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

from fortress_env.files import write_file
from fortress_experiments.reports.machine import describe_machine

FORMAT = 1


def write_summary(path: Path, figures: dict[str, Any]) -> None:
    command = shlex.join(["fortress", *sys.argv[1:]])
    summary = {"format": FORMAT, "command": command, "machine": describe_machine()}
    write_file(path, (json.dumps(summary | figures, indent=1) + "\n").encode())
