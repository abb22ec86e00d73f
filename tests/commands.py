"""Runs `fortress` in a process of its own, forked from one that has already done the slow imports."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(
    ["fortress_experiments.cli", "fortress_experiments.evaluation.evaluator", "torch"]
)


def run_forked(arguments, cwd=None):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = _SERVER.Process(target=_run, args=(arguments, cwd or Path.cwd(), dict(os.environ), outputs))
        process.start()
        process.join(600)
        process.kill()
        return subprocess.CompletedProcess(arguments, process.exitcode, *map(Path.read_text, outputs))


def _run(arguments, cwd, environment, outputs):
    from fortress_experiments.cli import main

    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    sys.argv = ["fortress", *arguments]
    main()
