"""An environment that is played in words."""

import functools
import string
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces

from fortress_env.cards import SUIT_LETTERS, SUIT_SYMBOLS
from fortress_env.checks import whole_number
from fortress_env.errors import FortressError
from fortress_env.notation import why_illegal
from fortress_env.text.prompts import how_to_write, show_position, state_rules
from fortress_env.text.reading import LONGEST_ANSWER, read_moves

_CHARACTERS = frozenset(string.ascii_letters + string.digits + string.punctuation + " \n")
_LONGEST_OBSERVATION = 20_000
_IN_LETTERS = str.maketrans(SUIT_SYMBOLS, SUIT_LETTERS)


def as_text(env: gymnasium.Env, *, rules: bool = True, legal_moves: bool = True) -> AsText:
    """Observations are prompts that stand by themselves, and actions are replies that name a move.

    Without `rules`, only an episode's first prompt states them. Without `legal_moves`, none lists those.
    """
    return AsText(env, rules=rules, legal_moves=legal_moves)


class AsText(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """A reply with no legal move is an illegal action. `info["reason"]` and the next prompt say why."""

    def __init__(self, env: gymnasium.Env, *, rules: bool = True, legal_moves: bool = True) -> None:
        if not isinstance(env, gymnasium.Env) or not hasattr(type(env.unwrapped), "states"):
            raise FortressError(
                "as_text takes one Fortress environment; for a batch, put several in SyncVectorEnv"
            )
        gymnasium.utils.RecordConstructorArgs.__init__(self, rules=rules, legal_moves=legal_moves)
        gymnasium.Wrapper.__init__(self, env)
        self._repeats_rules, self._lists_moves = rules, legal_moves
        self.observation_space = spaces.Text(_LONGEST_OBSERVATION, charset=_CHARACTERS)
        self.action_space = spaces.Text(
            _LONGEST_OBSERVATION, min_length=0, charset=_CHARACTERS | set(SUIT_SYMBOLS)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        return self._prompt(True, "", False), info | {"reason": ""}

    def step(self, action: Any) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        chosen, reason = self._read(action)
        _, reward, terminated, truncated, info = self.env.step(chosen)
        prompt = self._prompt(self._repeats_rules, reason, terminated or truncated)
        return prompt, reward, terminated, truncated, info | {"reason": reason}

    def _read(self, reply: Any) -> tuple[int, str]:
        """The action, and why it is illegal if it is."""
        inner: Any = self.env.unwrapped
        position, masks = inner.position, inner.action_masks()
        try:
            if whole_number(reply) is not None:
                action = inner.game.check_action(reply)
            elif isinstance(reply, str) and (moves := read_moves(reply[-LONGEST_ANSWER:])):
                action = moves[0].action(position, inner.options.carry_runs)
            else:
                raise FortressError("no move was found in the reply")
        except FortressError as error:
            return int(masks.argmin()), _plain(str(error))
        return action, "" if masks[action] else _plain(why_illegal(position, action) or "the assists mask it")

    def _prompt(self, with_rules: bool, reason: str, over: bool) -> str:
        inner: Any = self.env.unwrapped
        states = inner.states
        parts = [state_rules(inner.game, inner.options)] if with_rules else []
        parts += [f"Your last move was not made: {reason}."] if reason else []
        parts.append(show_position(inner.position))
        if over:
            return "\n\n".join([*parts, "You have won." if states.won[0] else "The game is over."])
        if self._lists_moves:
            moves = states._describe_actions(0, np.flatnonzero(states.masks[0]).tolist())
            parts.append("\n".join(["Legal moves:", *(f"- {_plain(move)}" for move in moves)]))
        return "\n\n".join(
            [*parts, f"Give one move, between <answer> and </answer>. {how_to_write(inner.game)}"]
        )


@functools.lru_cache(maxsize=4096)
def _plain(words: str) -> str:
    """With cards as the prompt writes them, and only the observation space's characters."""
    for symbol in SUIT_SYMBOLS:
        words = words.replace(f"10{symbol}", f"T{symbol}")
    return "".join(each if each in _CHARACTERS else "?" for each in words.translate(_IN_LETTERS))
