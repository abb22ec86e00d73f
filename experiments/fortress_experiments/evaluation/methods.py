"""One method, trained with several seeds: its mean, and its lead over another.

Both are uncertain for two reasons, which are added: other seeds would win more or less, and so would the
same seeds on other deals.
"""

import copy
import dataclasses
from collections.abc import Mapping
from statistics import variance
from typing import NamedTuple

from fortress_env.solver import Verdict
from fortress_experiments.evaluation.scores import EvaluationTally, Score
from fortress_experiments.jobs.task import Tally
from fortress_experiments.reports.statistics import Estimate, MeanRate, Rate, welch

_WINNABLE = (Verdict.WINNABLE,)


class Difference(NamedTuple):
    first: str
    second: str
    lead: Estimate  # of the first, in the share of the winnable deals won


def method_score(tally: EvaluationTally, agents: list[str]) -> Score:
    """The score of all their episodes together."""
    total = copy.deepcopy(tally.agents[agents[0]])
    if len(agents) == 1:
        return total.score(tally)
    episodes = Tally(tally.verdicts.copy())
    for agent in agents[1:]:
        total.add(tally.agents[agent])
        episodes.verdicts.update(tally.verdicts)
    return dataclasses.replace(
        total.score(episodes),
        wins=_mean_rate(tally, agents, tuple(Verdict)),
        winnable_wins=_mean_rate(tally, agents, _WINNABLE),
    )


def gap(tally: EvaluationTally, first: list[str], second: list[str]) -> Estimate:
    weights = dict.fromkeys(first, 1 / len(first)) | dict.fromkeys(second, -1 / len(second))
    if tally["winnable"] < 2:  # which shows no spread
        return Estimate(_by_deal(tally, weights, _WINNABLE)[0], (-1.0, 1.0), 1.0)
    mean, by_deal = _by_deal(tally, weights, _WINNABLE)
    lead = welch(mean, [by_deal, *(_by_seed(tally, agents, _WINNABLE) for agents in (first, second))])
    return lead._replace(interval=(max(lead.interval[0], -1.0), min(lead.interval[1], 1.0)))


def _mean_rate(tally: EvaluationTally, agents: list[str], verdicts: tuple[str, ...]) -> MeanRate:
    wins, deals = [_wins(tally, agent, verdicts) for agent in agents], sum(tally[each] for each in verdicts)
    if not deals:
        return MeanRate(0, 0)
    mean, by_deal = _by_deal(tally, dict.fromkeys(agents, 1 / len(agents)), verdicts)
    low, high = welch(mean, [by_deal, _by_seed(tally, agents, verdicts)]).interval
    # Never narrower than one agent's, as it would be where every seed wins all the deals or none.
    least, most = Rate(round(mean * deals), deals).interval
    bounds = max(min(low, least), 0.0), min(max(high, most), 1.0)
    return MeanRate(sum(wins), deals * len(agents), 0, tuple(each / deals for each in wins), bounds)


def _wins(tally: EvaluationTally, agent: str, verdicts: tuple[str, ...]) -> int:
    return sum(tally.agents[agent].wins_by_verdict[verdict] for verdict in verdicts)


def _by_seed(tally: EvaluationTally, agents: list[str], verdicts: tuple[str, ...]) -> tuple[float, int]:
    deals = sum(tally[verdict] for verdict in verdicts)
    shares = [_wins(tally, agent, verdicts) / deals for agent in agents]
    return variance(shares) if len(shares) > 1 else 0.0, len(shares)


def _by_deal(
    tally: EvaluationTally, weights: Mapping[str, float], verdicts: tuple[str, ...]
) -> tuple[float, tuple[float, int]]:
    """Of the weighted sum of the agents' wins on a deal: its mean, and its variance and count."""
    deals = sum(tally[verdict] for verdict in verdicts)
    wins = {agent: _wins(tally, agent, verdicts) for agent in weights}
    mean = sum(weights[agent] * wins[agent] for agent in weights) / max(deals, 1)
    squares = sum(
        weights[one] * weights[other] * (wins[one] - tally.agents[one].only_wins(other, verdicts))  # both won
        for one in weights
        for other in weights
    )
    # Rounded, so that equal methods are not told apart by the last bits of a sum.
    return round(mean, 12), (round((squares - deals * mean**2) / max(deals - 1, 1), 12), deals)
