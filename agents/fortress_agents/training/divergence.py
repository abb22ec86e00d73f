"""Notices that training has blown up, before anything of it is saved."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

# Masks are large negative logits, so they stop masking well before a logit is infinite.
_LARGEST_LOGIT = 1e7


class DivergedError(ArithmeticError):
    pass


def check_loss(name: str, value: float) -> None:
    if not math.isfinite(value):
        raise DivergedError(f"the loss {name!r} is {value}")


@torch.no_grad()
def checked_norm(name: str, tensors: Iterable[Tensor]) -> Tensor:
    if not (norm := nn.utils.get_total_norm(tensors)).isfinite():
        raise DivergedError(f"the {name} are not finite")
    return norm


def check_logits(*tables: Tensor) -> None:
    """Finite weights can still overflow."""
    if not torch.stack([(logits < _LARGEST_LOGIT).all() for logits in tables]).all():
        raise DivergedError("the network's logits overflow")
