"""fortress evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fortress_experiments.cli import flags


def evaluate(
    agent: Annotated[
        list[str] | None,
        Option(
            metavar="A",
            help=f"{flags.AGENT_HELP} Repeat it to compare. [default: random, heuristic, solver]",
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME=A", help="An agent that is one training seed of NAME. Repeat it for each seed."),
    ] = None,
    deals: flags.DealsOption = None,
    seeds: flags.SeedsOption = None,
    game: flags.GameOption = "fortress",
    jobs: flags.JobsOption = 1,
    scheduler: flags.SchedulerOption = None,
    batch_size: Annotated[
        int | None, Option(metavar="N", help="Episodes played at once. [default: adapts]")
    ] = None,
    out: flags.OutOption = None,
    resume: flags.ResumeOption = False,
    summary: flags.SummaryOption = None,
    plot: Annotated[Path | None, Option(metavar="F.png", help="Also draw the win rates.")] = None,
) -> None:
    """Print agents' win rates, by default on deals 1-10000."""
    from fortress_env.errors import import_extra
    from fortress_env.files import check_outputs
    from fortress_experiments.evaluation import evaluator
    from fortress_experiments.reports import summaries

    check_outputs(out, summary, plot)
    if plot:
        import_extra("fortress_experiments.reports.plots", "plots").check_plot_path(plot)
    result = evaluator.evaluate(
        _with_methods(agent or [], method) if method else agent or ["random", "heuristic", "solver"],
        deals,
        seeds=seeds,
        game=game,
        jobs=jobs,
        scheduler=scheduler,
        batch_size=batch_size,
        out=out,
        resume=resume,
    )
    print(result)
    if summary:
        summaries.write_summary(summary, result.figures())
    if plot:
        result.plot(plot)


def _with_methods(agents: list[str], seeds: list[str]) -> dict[str, str | list[str]]:
    from fortress_env.errors import FortressError

    methods: dict[str, list[str]] = {}
    for text in seeds:
        name, _, agent = text.partition("=")
        if not (name and agent):
            raise FortressError(f"--method takes NAME=AGENT, not {text!r:.60}")
        methods.setdefault(name, []).append(agent)
    if len({*methods, *agents}) < len(methods) + len(agents) or len(set(seeds)) < len(seeds):
        raise FortressError("list each agent, method and seed only once")
    return {**methods, **dict(zip(agents, agents, strict=True))}
