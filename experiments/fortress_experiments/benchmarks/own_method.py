"""What a method of one's own stands on: chosen deals, labels and text."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from fortress_agents import labelled_batches
from fortress_env import ALL_ASSISTS, deal, describe_action, replay, score_answer
from fortress_env.cards import CARD_COUNT
from fortress_experiments.benchmarks.environments import batch_trial
from fortress_experiments.benchmarks.rows import Row
from fortress_experiments.benchmarks.timing import FIRST_DEAL, Setup, Trial, rates

_LABELS_AT_ONCE = 256


def own_method(setup: Setup) -> Iterator[Row]:
    game, numbers = setup.game, range(FIRST_DEAL, FIRST_DEAL + 1000)
    positions = [each for number in numbers if (each := deal(number, game)).cards_up < CARD_COUNT]
    chosen = {"a range": numbers, "1,000 positions": positions}
    trials = (
        batch_trial(setup, game, observation="compact", deals=each) for each in (None, *chosen.values())
    )
    usual, *ours = rates(*trials)
    for name, rate in zip(chosen, ours, strict=True):
        yield Row(f"batch of 1,024, deals from {name}", rate, "steps/s", "its stream", usual)
    if not setup.can_be_won:
        return
    count = setup.scaled(8 if game.cells or game.building.has_alike_cards else 200)
    for name, options in {"labelled_batches": {}, "labelled_batches, all assists": ALL_ASSISTS}.items():
        batches = labelled_batches(game, _LABELS_AT_ONCE, **options)
        trial = Trial(count * _LABELS_AT_ONCE, partial(_draw, batches, count), partial(_draw, batches, 1))
        yield Row(name, rates(trial, rounds=3)[0], "positions/s")
    answers = [
        (
            start := deal(number, game),
            "\n".join(map(describe_action, replay(start, line), line, strict=False)),
        )
        for number, line in setup.wins(setup.scaled(50)).items()
    ]
    trial = Trial(len(answers), lambda: [score_answer(*answer) for answer in answers])
    yield Row("score_answer, whole wins", rates(trial, rounds=3)[0], "answers/s")


def _draw(batches: Iterator[object], count: int) -> None:
    for _ in islice(batches, count):
        pass
