"""What an update is made of. Exercises of any games share a pass through our network."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from fortress_agents.network import protocol
from fortress_agents.network.model import Heads, Network
from fortress_agents.network.reading import Reading
from fortress_agents.training import divergence
from fortress_env.states import States

Losses = Mapping[str, Tensor]


class Exercise(NamedTuple):
    states: States
    masks: np.ndarray
    grade: Callable[[Heads], Losses]  # the network's answers


class Pass(NamedTuple):
    exercises: list[Exercise]
    reading: Reading | None  # a module that is not ours reads its one exercise for itself

    def losses(self, module: nn.Module) -> list[Losses]:
        if isinstance(module, Network) and self.reading is not None:
            with module.fast_arithmetic():
                answers = module.answer(self.reading)
        else:
            answers = [protocol.heads(module, states, masks) for states, masks, _ in self.exercises]
        divergence.check_logits(*(answer.logits for answer in answers))
        return [exercise.grade(answer) for exercise, answer in zip(self.exercises, answers, strict=True)]


def in_passes(module: nn.Module, exercises: Iterable[Exercise]) -> Iterator[Pass]:
    if not (isinstance(module, Network) and protocol.is_ours(module)):
        return (Pass([exercise], None) for exercise in exercises)
    return (
        Pass(group, module.read([exercise[:2] for exercise in group]).for_learning())
        for group in _grouped(exercises, protocol.positions_at_once(module))
    )


def _grouped(exercises: Iterable[Exercise], room: int) -> Iterator[list[Exercise]]:
    group: list[Exercise] = []
    for exercise in exercises:
        if group and sum(len(each.states) for each in (*group, exercise)) > room:
            yield group
            group = []
        group.append(exercise)
    if group:
        yield group
