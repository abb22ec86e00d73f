"""The network steers a search for a whole win, which is then played out. It never calls the solver."""

from collections import deque

import numpy as np
from torch import nn

from fortress_agents.builtin import opinions
from fortress_agents.builtin.best_first import Node, Search, Step
from fortress_agents.builtin.choosing import CHOICES, unbuilt_cards
from fortress_agents.builtin.policy_agent import PolicyAgent
from fortress_agents.network import protocol
from fortress_env.cards import CARD_COUNT
from fortress_env.checks import check_count
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.states import Spelled, States

EVALUATIONS = 8000
_POSITIONS_A_ROUND = 192  # further searches begin only below this, which bounds the memory
_STEPS_PER_UNIT = 4
_LEAST_CHANCE = 0.005
_ASSISTS = CHOICES | {"mask_repeats": False}  # the search knows for itself where it has been
_UP, _PILES = 54, 13  # in `States.lies_on`; in an observation, the foundations included
_WORDS = np.random.RandomState(0).randint(2**44, size=(2 * CARD_COUNT, CARD_COUNT), dtype=np.int64)


class SearchAgent(PolicyAgent):
    """Evaluates at most `evaluations` positions in an episode. If it finds no win, it plays as `policy`."""

    def __init__(self, network: nn.Module, evaluations: int = EVALUATIONS) -> None:
        super().__init__(network)
        self.evaluations = check_count("evaluations", evaluations, 10_000_000)

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        super().reset(game, seeds)
        self._wins: dict[int, list[int]] = {}  # the choices still to make, last first

    def begin(self, compacts: np.ndarray, episodes: np.ndarray) -> Spelled:
        wins = self._search(States.of(compacts, self.game, None, **_ASSISTS))
        self._wins |= zip(episodes.tolist(), wins, strict=True)
        return super().begin(compacts, episodes)

    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        wins = [self._wins[episode] for episode in episodes.tolist()]
        choices = np.array([win.pop() if win else -1 for win in wins])
        if (lost := choices < 0).any():
            choices[lost] = super().choose(states[lost], episodes[lost])
        return choices

    def _search(self, roots: States) -> list[list[int]]:
        wins: list[list[int]] = [[] for _ in range(len(roots))]
        waiting, keys, compacts = deque(range(len(roots))), roots.keys.tolist(), roots.compacts
        searches: dict[int, Search] = {}
        while waiting or searches:
            steps: list[tuple[Search, Step]] = []
            for row, search in list(searches.items()):
                if not (own := search.next_steps()):
                    wins[row] = searches.pop(row).win or []
                steps += [(search, step) for step in own]
            nodes = self._take(steps)
            while waiting and len(nodes) < _POSITIONS_A_ROUND:
                row = waiting.popleft()
                searches[row] = Search(keys[row], self.evaluations)
                nodes.append((searches[row], Node(None, -1, compacts[row], CARD_COUNT, 0.0)))
            if nodes:
                self._evaluate(nodes)
        return wins

    def _states_at(self, nodes: list[Node]) -> States:
        return States.of(np.array([node.compact for node in nodes]), self.game, None, **_ASSISTS)

    def _take(self, steps: list[tuple[Search, Step]]) -> list[tuple[Search, Node]]:
        """A node's moves include one for each card that is yet to go up, so they never fall."""
        if not steps:
            return []
        before = self._states_at([step.node for _, step in steps])
        after, builds = _builds(before, [step.choice for _, step in steps])
        return [
            (search, Node(node, choice, compact, node.moves + moves, node.regret + regret))
            for (search, (node, choice, regret)), compact, moves in zip(
                steps, after.compacts, builds, strict=True
            )
            if node.moves + moves <= STEP_LIMIT
        ]

    def _evaluate(self, nodes: list[tuple[Search, Node]]) -> None:
        states = self._states_at([node for _, node in nodes])
        logits, doubts = self._judge(states)
        parents, choices, children = states.expand()
        for row in np.flatnonzero(children.won).tolist():
            search, node = nodes[parents[row]]
            if node.moves + _builds(states[parents[row]], [choices[row]])[1][0] <= STEP_LIMIT:
                search.finish(node, int(choices[row]))
        alive = ~children.ended
        parents, choices = parents[alive], choices[alive]
        columns = choices, children.keys[alive], _likenesses(children)[alive], logits[parents, choices]
        offered = list(zip(*(column.tolist() for column in columns), strict=True))
        edges = np.searchsorted(parents, np.arange(len(nodes) + 1)).tolist()
        for row, ((search, node), doubt) in enumerate(zip(nodes, doubts.tolist(), strict=True)):
            search.add(node, doubt, offered[edges[row] : edges[row + 1]])

    def _judge(self, states: States) -> tuple[np.ndarray, np.ndarray]:
        """The logits, and minus the logarithm of each chance, both rounded to be the same in any batch."""
        numbers = self._as_table(self._opinions.quick(self.network, states))
        least, most = (
            opinions.rounded(numbers + error, _STEPS_PER_UNIT) for error in (-opinions.ERROR, opinions.ERROR)
        )
        if (in_doubt := (least != most).any(axis=1)).any():
            exact = self._opinions.exact(self.network, states[in_doubt])
            least[in_doubt] = opinions.rounded(self._as_table(exact), _STEPS_PER_UNIT)
        return least[:, :-1], least[:, -1]

    def _as_table(self, opinion: opinions.Opinion) -> np.ndarray:
        """Values that are not chances say nothing sure about a position, so they are left out."""
        chances = np.nan_to_num(opinion.values).clip(0, 1) * protocol.values_are_chances(self.network)
        return np.column_stack([opinion.logits, -np.log(chances + _LEAST_CHANCE)])


def _builds(states: States, choices: list[int]) -> tuple[States, list[int]]:
    """The states after the choices, and how many of each one's moves sent no card up."""
    after, spelled = states.spell(choices)
    return after, (spelled.counts - (after.cards - states.cards)).tolist()


def _likenesses(states: States) -> np.ndarray:
    """Keys that are equal where positions differ only in which of several like cards is built where."""
    piles, depths = states.compacts.reshape(-1, CARD_COUNT, 2).transpose(2, 0, 1)
    is_loose = ~unbuilt_cards(states) & (states.lies_on != _UP)
    names = np.where(is_loose, CARD_COUNT + np.array(states.game.building.kinds), np.arange(CARD_COUNT))
    places = (np.arange(len(states))[:, None] * _PILES + piles).ravel()
    sums = np.bincount(places, _WORDS[names, depths].ravel(), len(states) * _PILES).astype(np.int64)
    return (sums * sums).reshape(-1, _PILES).sum(axis=1)  # squared, so that it matters which share a pile
