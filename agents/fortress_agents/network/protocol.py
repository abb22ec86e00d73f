"""What a network is, and how agents and trainers call one.

A network is a `torch.nn.Module`. `forward(observations, masks)` gets floats, which are `planes` unless the
module says `observation = "compact"`, and the boolean masks of the fully assisted game. It returns
`(logits, values)`: a logit for each action, and a value for each position.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fortress_agents.network.model import MASKED, Heads, Network
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.options import observation_shape
from fortress_env.states import States

_OURS_AT_ONCE, _ANY_AT_ONCE = 64, 4096


def is_ours(module: nn.Module) -> bool:
    """A subclass is not, since its `forward` and its weights are its author's."""
    return type(module) is Network


def check_network(module: Any) -> nn.Module:
    if not isinstance(module, nn.Module):
        raise FortressError(f"a network is an instance of torch.nn.Module, not {module!r:.60}")
    observation_shape(getattr(module, "observation", "planes"))
    return module


def check_plays(module: nn.Module, game: Game) -> None:
    if isinstance(module, Network) and not module.plays(game):
        raise FortressError(f"this network plays {module.game.title}, not {game.title}")


def values_are_chances(module: nn.Module) -> bool:
    """Whether its values say how likely it is that a position can be won. The trainers mark it so."""
    return getattr(module, "values_are_chances", False) is True


def has_chance_head(module: nn.Module) -> bool:
    """Ours has one that is taught nothing but the chance of a win, except in the first design."""
    return isinstance(module, Network) and module.chance_head is not None


def a_weight(module: nn.Module) -> Tensor:
    """A tensor with the module's device and precision."""
    floats = (each for each in module.parameters() if each.is_floating_point())
    return next(floats, torch.empty(0))


def positions_at_once(module: nn.Module) -> int:
    """Ours has a row for each token, and is quickest while they all stay in the CPU's cache."""
    return _OURS_AT_ONCE if is_ours(module) and a_weight(module).is_cpu else _ANY_AT_ONCE


@contextmanager
def in_mode(module: nn.Module, training: bool) -> Iterator[None]:
    """For dropout and batch norms. Ours has neither."""
    earlier = [] if is_ours(module) else [(part, part.training) for part in module.modules()]
    if earlier:
        module.train(training)
    try:
        yield
    finally:
        for part, was_training in earlier:
            part.training = was_training


def judge(module: nn.Module, states: States, masks: np.ndarray) -> tuple[Tensor, Tensor]:
    """The logits, `MASKED` where the mask is false, and the values."""
    if is_ours(module):
        return module(states, masks)  # which it would otherwise rebuild from the observations
    weight = a_weight(module)
    seen = torch.from_numpy(states.observe(getattr(module, "observation", "planes")))
    allowed = torch.tensor(masks, device=weight.device)
    output = module(seen.to(weight.device, weight.dtype), allowed.clone())
    logits, values = _checked(output, *masks.shape)
    wide = torch.promote_types(logits.dtype, torch.float32)  # half precision cannot hold `MASKED`
    return logits.to(wide).masked_fill(~allowed, MASKED), values.to(wide).reshape(-1)


def heads(module: nn.Module, states: States, masks: np.ndarray) -> Heads:
    """All that the trainers can fit."""
    if isinstance(module, Network) and is_ours(module):
        with module.fast_arithmetic():
            return module.heads(states, masks)
    # A batch norm cannot train on a lone row.
    with in_mode(module, training=False) if len(states) == 1 else nullcontext():
        logits, values = judge(module, states, masks)
    return Heads(logits, values, logits, None, None)


def _checked(output: Any, count: int, actions: int) -> tuple[Tensor, Tensor]:
    is_pair = isinstance(output, tuple | list) and len(output) == 2
    if not is_pair or not all(isinstance(each, Tensor) for each in output):
        raise FortressError(f"forward must return two tensors, (logits, values), not {_sketch(output)}")
    logits, values = output
    if logits.shape != (count, actions):
        raise FortressError(
            f"forward must return logits of shape {(count, actions)}, one for each position and action, "
            f"not {tuple(logits.shape)}"
        )
    was_squeezed = count == 1 and values.ndim == 0
    if values.shape not in ((count,), (count, 1)) and not was_squeezed:
        raise FortressError(
            f"forward must return values of shape {(count,)}, one for each position, "
            f"not {tuple(values.shape)}"
        )
    return logits, values


def _sketch(output: Any) -> str:
    if isinstance(output, tuple | list):
        return f"({', '.join(type(each).__name__ for each in output[:5])})"
    return f"a {type(output).__name__}"
