"""The `fortress` command. Each subcommand imports what it needs as it runs, so that help is instant."""

import typer

from fortress_experiments.cli.bench import bench
from fortress_experiments.cli.deal import deal
from fortress_experiments.cli.evaluate import evaluate
from fortress_experiments.cli.export import export
from fortress_experiments.cli.games import games
from fortress_experiments.cli.play import play
from fortress_experiments.cli.plot import plot
from fortress_experiments.cli.script import run_app
from fortress_experiments.cli.solve import solve
from fortress_experiments.cli.study import study
from fortress_experiments.cli.train import train
from fortress_experiments.cli.watch import watch

app = typer.Typer(
    help="Fortress solitaire and its relatives, for reinforcement learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (games, deal, solve, evaluate, export, train, watch, play, study, plot, bench):
    app.command()(command)


def main() -> None:
    run_app(app)
