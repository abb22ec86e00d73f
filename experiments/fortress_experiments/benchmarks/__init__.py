"""Speed through each interface that users call, beside its peer in the same run."""

from typing import Any

from fortress_env.errors import FortressError
from fortress_experiments.benchmarks import (
    environments,
    expanding,
    own_method,
    solver_races,
    startup,
    whole_jobs,
)
from fortress_experiments.benchmarks.timing import Setup
from fortress_experiments.reports.machine import describe_machine
from fortress_experiments.reports.tables import table_text

PARTS = {
    "envs": environments.main_interfaces,
    "sizes": environments.batch_sizes,
    "games": environments.every_game,
    "options": environments.every_option,
    "states": expanding.expansions,
    "solver": solver_races.races,
    "work": whole_jobs.larger_jobs,
    "own": own_method.own_method,
    "startup": startup.start_times,
}


def run_benchmarks(names: list[str] | None, setup: Setup) -> dict[str, Any]:
    """Print a table for each part, and return its figures."""
    for name in names or ():
        if name not in PARTS:
            raise FortressError(f"unknown part {name!r}: choose from {', '.join(PARTS)}")
    figures: dict[str, Any] = {}
    machine = describe_machine()
    print(f"{machine['processor']}, with kernels for {machine['instructions']}.")
    print(
        "Each figure is the median of its rounds, with the lowest and the highest in brackets.\n", flush=True
    )
    for name in names or PARTS:
        rows = list(PARTS[name](setup))
        print(
            table_text([name, "measured", "peer", "its figure", "ratio"], (row.cells() for row in rows)),
            "\n",
            flush=True,
        )
        figures[name] = [row.figures() for row in rows]
    print(f"Peers that were missing: {', '.join(sorted(setup.missing)) or 'none'}.")
    return figures | {"missing_peers": sorted(setup.missing)}
