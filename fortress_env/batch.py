"""Many episodes stepped in place, with their streams of deals: the checked core under both environments."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from fortress_env.checks import check_count
from fortress_env.chosen_deals import ChosenDeals
from fortress_env.deals import deal_compacts, next_deals, seed_streams
from fortress_env.engine import loops as engine
from fortress_env.engine.dealing import STREAM_STRIDE
from fortress_env.engine.jit import fixed_types
from fortress_env.engine.records import HISTORY, SLOT
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.options import Options, observation_shape
from fortress_env.position import to_compact
from fortress_env.slots import SLOT_BYTES, Slots
from fortress_env.states import States, history_width

MAX_SLOTS = 2**22
_SLOTS_PER_THREAD = 4096  # fewer are stepped sooner than a thread starts
_STEP_SLOTS = {kind: fixed_types(engine.step_slots) for kind in ("planes", "compact")}


class Report(NamedTuple):
    """What a batch looks like after a step. The arrays are new each time."""

    observations: np.ndarray
    masks: np.ndarray
    rewards: np.ndarray
    flags: np.ndarray
    numbers: np.ndarray

    @property
    def terminated(self) -> np.ndarray:
        return self.flags[engine.TERMINATED]

    @property
    def truncated(self) -> np.ndarray:
        return self.flags[engine.TRUNCATED]

    @property
    def ended(self) -> np.ndarray:
        return self.terminated | self.truncated

    @property
    def illegal(self) -> np.ndarray:
        return self.flags[engine.WAS_ILLEGAL]

    @property
    def won(self) -> np.ndarray:
        return self.flags[engine.SUCCESS]

    @property
    def deals(self) -> np.ndarray:
        return self.numbers[engine.DEAL]

    @property
    def cards(self) -> np.ndarray:
        return self.numbers[engine.CARDS]


class Batch(Slots):
    def __init__(
        self,
        game: Game,
        size: int,
        options: Options,
        step_limit: int | None = None,
        threads: int = 1,
        deals: Any = None,
    ) -> None:
        self.size = check_count("num_envs", size, MAX_SLOTS)
        self.threads = min(check_count("threads", threads, 1024), max(1, self.size // _SLOTS_PER_THREAD))
        histories = np.zeros((self.size, HISTORY if options.mask_repeats else 0), np.int64)
        super().__init__(game, options, step_limit, np.zeros(self.size, SLOT), histories)
        self.slots["terminated"] = True  # so that nothing steps before its first deal
        self.observation_shape = observation_shape(options.observation)
        self.action_count = game.action_count
        self._report_layout = (
            ((self.size, *self.observation_shape), np.dtype(np.int8)),
            ((self.size, self.action_count), np.dtype(np.int8)),
            (self.size, np.dtype(np.float64)),
            ((engine.FLAG_COUNT, self.size), np.dtype(np.bool_)),
            ((engine.NUMBER_COUNT, self.size), np.dtype(np.int64)),
        )
        self.seeded = False
        self.chosen: ChosenDeals | None = None
        self.choose(deals, None)

    def choose(self, deals: Any, weights: Any) -> None:
        """Draw later episodes from these deals or positions; from the streams of deals, if None."""
        if deals is None and weights is not None:
            raise FortressError("weights need deals to go with them")
        if deals is None and self.options.winnable_only:
            from fortress_env.solver import check_often_winnable

            check_often_winnable(self.game)
        self.chosen = (
            None if deals is None else ChosenDeals(deals, weights, self.game, self.options.winnable_only)
        )

    def seed(self, rows: np.ndarray, seeds: Sequence[int]) -> None:
        """Start these slots' streams. The first call must name every slot."""
        self.slots["stream"][rows] = seed_streams(seeds)
        self.seeded = True

    def start(self, rows: np.ndarray, observations: np.ndarray, deals: Any) -> None:
        """Begin episodes from given positions; `deals` is what `info["deal"]` will say."""
        compacts = to_compact(observations, self.game)
        rows = np.arange(self.size)[rows]
        if len(rows) != len(compacts):
            raise FortressError(f"{len(rows)} slots need as many positions, not {len(compacts)}")
        self.slots["deal"][rows] = deals
        engine.start_slots(self.config, self.slots, self.histories, rows, compacts)

    def deal_next(self, where: np.ndarray) -> Report:
        """Give each slot that `where` marks the next deal of its stream."""
        return self._run(np.where(where, engine.DEAL_NEXT, np.full(self.size, engine.KEEP, np.int64)))

    def look(self) -> Report:
        return self._run(np.full(self.size, engine.KEEP, np.int64))

    def step(self, actions: Any, autoreset: bool = False) -> Report:
        """Step every slot, or raise and step none. With `autoreset`, finished slots get a new deal."""
        prepares = self.chosen is not None or self.options.winnable_only
        return self._run(self._accept(actions, autoreset, marks=prepares))

    def save(self) -> States:
        slots = self.slots.view(SLOT_BYTES).copy().view(SLOT)
        slots["has_stream"] = True
        histories = self.histories[:, : history_width(slots)].copy()
        return States(self.game, self.options, self.step_limit, slots, histories)

    def restore(self, states: States) -> None:
        """Rows that came from an environment bring their streams of deals. The others take the slot's."""
        if not isinstance(states, States):
            raise FortressError(f"restore takes States, not {states!r:.60}")
        self._check_alike(states)
        if len(states) != self.size:
            raise FortressError(f"{self.size} envs take as many states, not {len(states)}")
        streams = np.where(states.slots["has_stream"], states.slots["stream"], self.slots["stream"])
        self.slots.view(SLOT_BYTES)[:] = states.slots.view(SLOT_BYTES)
        self.slots["stream"] = streams
        width = history_width(states.slots)
        self.histories[:, :width] = states.histories[:, :width]

    def prepare_deals(self, actions: np.ndarray) -> None:
        """What the slots marked `DEAL_NEXT` need beyond a plain deal. Those that it starts become `KEEP`."""
        if self.options.winnable_only:
            rows, streams = np.flatnonzero(actions == engine.DEAL_NEXT), self.slots["stream"]
            while len(rows):
                rows = rows[~self._are_winnable(streams[rows])]
                streams[rows] += STREAM_STRIDE
        if self.chosen is not None:
            self.chosen.start(self, actions)

    def _are_winnable(self, streams: np.ndarray) -> np.ndarray:
        from fortress_env.solver import proven_winnable

        if self.chosen is not None:
            return self.chosen.are_winnable(streams)
        return proven_winnable(deal_compacts(next_deals(streams), self.game), self.game)

    def _run(self, actions: np.ndarray) -> Report:
        self.prepare_deals(actions)
        report = tuple.__new__(Report, starmap(np.empty, self._report_layout))  # `Report(...)` costs more
        if self.threads == 1:
            step_slots = _STEP_SLOTS[self.options.observation]
            step_slots(self.config, self.slots, self.histories, actions, 0, self.size, *report)
        else:
            self._run_on_threads(actions, report)
        return report

    def _run_on_threads(self, actions: np.ndarray, arrays: tuple[np.ndarray, ...]) -> None:
        def run(share: int) -> None:
            first, stop = (self.size * edge // self.threads for edge in (share, share + 1))
            engine.step_slots(self.config, self.slots, self.histories, actions, first, stop, *arrays)

        # A pool that lasts one step needs no care across pickling and forking.
        with ThreadPoolExecutor(self.threads - 1) as pool:
            others = pool.map(run, range(1, self.threads))
            run(0)
            list(others)
