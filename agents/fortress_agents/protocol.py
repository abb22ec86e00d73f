"""What an agent is."""

from typing import Protocol, Self

import numpy as np

from fortress_env.errors import FortressError
from fortress_env.games import Game

GIVE_UP = -1


class Candidate(tuple[str, float]):
    """What `explain` says of a move: the pair (words, probability), which may also tell what became of it."""

    taken: bool
    penalty: float  # what the agent took off the move's logit, beyond what the probability shows

    def __new__(cls, words: str, probability: float, taken: bool = False, penalty: float = 0.0) -> Self:
        candidate = super().__new__(cls, (words, probability))
        candidate.taken, candidate.penalty = taken, penalty
        return candidate

    def __getnewargs__(self) -> tuple[str, float]:
        return self[0], self[1]


class Agent(Protocol):
    """Plays a batch of episodes in the default environment. Only `act` is required.

    An agent may also have:

    - `observation = "compact"`, to be shown that kind rather than `"planes"`;
    - `assists = fortress_env.ALL_ASSISTS`, or a dict of some of them, to see and act in that environment.
      Its actions are then played out card by card in the default one;
    - `action_choice = "sampled"` or `"likeliest"`, which the report and the summary then state;
    - `reset(game, seeds)`, called before each batch with one seed for each episode. A seed depends only on
      the deal, so an agent that draws its randomness from it scores the same in any batch.
    """

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        """An action, or `GIVE_UP`, for each row.

        Finished episodes drop out of the batch. `episodes` says which one each row is, as an index into
        `seeds`. `masks` is boolean.
        """
        ...


def checked_actions(answer: object, count: int, game: Game) -> np.ndarray:
    chosen = np.asarray(answer)
    if chosen.shape != (count,) or chosen.dtype.kind not in "iu":
        raise FortressError(
            f"act must return {count} whole numbers, not {chosen.dtype} of shape {chosen.shape}"
        )
    if (wrong := chosen[(chosen < GIVE_UP) | (chosen > game.concede)]).size:
        raise FortressError(f"act returned {wrong[0]}: an action is from 0 to {game.concede}, or GIVE_UP")
    return chosen.astype(np.int64)
