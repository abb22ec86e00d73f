"""What a network reads and how it is wired. A stored network names its design, which never changes."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional

from fortress_agents.network.encoding import Inputs, links
from fortress_env.errors import FortressError
from fortress_env.games import Game

FIRST, LATEST = 1, 2
_NEIGHBOURS = (links.UNDER, links.OVER, links.PILE_TOP, links.NEXT_IN_SUIT, links.PREVIOUS_IN_SUIT)
_BUILDING = (links.PARENTS, links.CHILDREN)
_HEARD = (
    *(links.UNDER, links.OVER, links.ALL_OVER, links.ALL_UNDER),
    *(*_BUILDING, links.NEXT_IN_SUIT, links.PREVIOUS_IN_SUIT),
)
_SLICES = 2


class Design(NamedTuple):
    number: int
    inputs: Inputs
    normed: bool  # each layer begins with a layer norm
    activation: Callable[[Tensor], Tensor]


def get_design(number: int, game: Game, width: int) -> Design:
    """The first hears whole tokens, by links that depend on the game. The second hears slices."""
    if number == FIRST:
        heard = (links.SELF, *_NEIGHBOURS, *(_BUILDING if game.building.has_alike_cards else ()))
        return Design(
            FIRST, Inputs(80, 12, False, 1, np.array([(link, 0) for link in heard])), True, functional.relu
        )
    if number != LATEST:
        raise FortressError(f"there is no design {number!r:.20} of the network")
    slices = math.gcd(width, _SLICES)
    wiring = [(links.SELF, part) for part in range(slices)]
    wiring += [(link, index % slices) for index, link in enumerate(_HEARD)]
    return Design(LATEST, Inputs(128, 13, True, slices, np.array(wiring)), False, functional.silu)
