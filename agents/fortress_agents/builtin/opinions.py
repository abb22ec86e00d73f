"""A network's outputs for an agent, such that no choice depends on what else is in the batch.

Float32 sums depend on a batch's shape. So an agent rounds them, and asks again, exactly, about the few
positions where an error of `ERROR` could change what it does.
"""

import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from fortress_agents.network import protocol
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.errors import FortressError
from fortress_env.states import States

ERROR = 2e-4  # the shipped networks differ from float64 by about half of this at most


class Opinion(NamedTuple):
    logits: np.ndarray  # -inf where masked
    values: np.ndarray


class Opinions:
    def __init__(self) -> None:
        self._twin: tuple[nn.Module, Any] | None = None  # a network, and its copy in float64

    def quick(self, network: nn.Module, states: States) -> Opinion:
        return _ask(network, states, protocol.positions_at_once(network))

    def exact(self, network: nn.Module, states: States) -> Opinion:
        """Ours answers in float64, the same on any machine. Another module gets each position by itself."""
        if not protocol.is_ours(network):
            return _ask(network, states, 1)
        return _ask(self._in_float64(network), states, protocol.positions_at_once(network))

    @torch.no_grad()
    def _in_float64(self, network: nn.Module) -> nn.Module:
        """With the weights as they are now, and on the CPU, since not every device has float64."""
        if self._twin is None or self._twin[0] is not network:
            self._twin = network, copy.deepcopy(network).cpu().double()
        twin = self._twin[1]
        for own, present in zip(twin.parameters(), network.parameters(), strict=True):
            own.copy_(present.cpu())
        for name in ("game", "general", "values_are_chances", "caution"):
            setattr(twin, name, getattr(network, name))
        return twin


def rounded(numbers: np.ndarray, steps_per_unit: int) -> np.ndarray:
    return np.rint(numbers * steps_per_unit) / steps_per_unit


@torch.no_grad()
def _ask(network: nn.Module, states: States, at_once: int) -> Opinion:
    masks = states.masks
    logits, values = np.empty(masks.shape), np.empty(len(masks))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on products this small, threads mostly wait for each other
    try:
        with protocol.in_mode(network, training=False):
            for first in range(0, len(masks), at_once):
                raise_if_cancelled()
                part = slice(first, first + at_once)
                outputs = protocol.judge(network, states[part], masks[part])
                logits[part], values[part] = (output.cpu().numpy() for output in outputs)
    finally:
        torch.set_num_threads(threads)
    if np.isnan(logits).any():
        raise FortressError("the network gave a logit that is not a number")
    return Opinion(np.where(masks, logits.clip(-1e30, 1e30), -np.inf), values)
