"""One best-first search for every game, run in stages and in short pieces over a batch."""

import numpy as np

from fortress_env.cards import CARD_COUNT
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import bit_count, copy_record, signed
from fortress_env.engine.records import FLOOR, NOWHERE, new_tableau
from fortress_env.engine.tableau import load
from fortress_env.solver.expand import MOST_MOVES, expand
from fortress_env.solver.frontier import clear_frontier, pop
from fortress_env.solver.nodes import make_child, make_root
from fortress_env.solver.ordering import node_cost, survey_supports
from fortress_env.solver.pruning import is_gridlocked
from fortress_env.solver.structures import UNKNOWN, UNWINNABLE, WINNABLE, Result, Search, Stage
from fortress_env.solver.transpositions import FIRST_SIZE, clear_seen, grow_seen, is_crowded, is_new

# Why `run_batch` came back.
FINISHED, PAUSED, LINE_READY = range(3)
_START_COST = 16  # setting a search up takes about as long as this many moves


@subroutine
def _start(search: Search, stage: Stage, nodes: np.ndarray, seen: np.ndarray, compact: np.ndarray) -> None:
    tableau, root = new_tableau(), nodes[0]
    load(search.rules, tableau, compact)
    copy_record(root, tableau)  # the fields past the position get noise, which `make_root` replaces
    clear_frontier(search.frontier)
    if is_gridlocked(search.rules, stage, root):  # as most lost Fortress deals are: skip the preparations
        search.node_count, search.best, search.best_cards, root.builds = 1, 0, bit_count(root.home), 0
        return
    survey_supports(search, stage.weights, root)
    make_root(search, stage, root)
    clear_seen(search, seen, FIRST_SIZE)
    search.root_cost = node_cost(search, stage.weights, root)
    search.node_count = search.best = 0
    search.best_cards = -1


@inline
def _is_running(search: Search, entries: np.ndarray, limit: int) -> bool:
    return (
        search.best_cards < CARD_COUNT
        and (search.frontier.filled_words != 0 or search.node_count == 0)
        and search.node_count < limit
        and search.frontier.used + MOST_MOVES <= len(entries)
    )


@subroutine
def _search(
    search: Search,
    stage: Stage,
    nodes: np.ndarray,
    entries: np.ndarray,
    seen: np.ndarray,
    limit: int,
    allowance: int,
) -> int:
    """Try moves until the stage is over or `allowance` of them are tried. Returns the allowance left."""
    while allowance > 0 and _is_running(search, entries, limit):
        allowance -= 1
        index, just_moved = search.node_count, NOWHERE
        node = nodes[np.uint32(index)]
        if index:
            entry = pop(search.frontier, entries)
            parent = nodes[np.uint32(entry.parent)]
            copy_record(node, parent)
            make_child(search, stage, node, entry)
            if node.home == parent.home and entry.count == 1:
                just_moved = signed(entry.card)
        if not is_new(search, seen, node.key):
            continue
        search.node_count += 1
        if is_crowded(search, seen):
            grow_seen(search, seen, nodes)
        if bit_count(node.home) > search.best_cards:
            search.best, search.best_cards = index, bit_count(node.home)
        if not is_gridlocked(search.rules, stage, node):
            expand(search, stage, entries, seen, node, index, just_moved)
    return allowance


@inline
def _conclude(search: Search, stage: Stage, result: Result, nodes: np.ndarray) -> bool:
    """Add a finished stage to the result, and say whether it got more cards up than those before."""
    result.positions += search.node_count
    if search.best_cards == CARD_COUNT:
        result.verdict = UNKNOWN if stage.relaxed else WINNABLE
    elif search.frontier.filled_words == 0 and (stage.relaxed or not stage.abstract):
        result.verdict = UNWINNABLE
    if stage.relaxed or search.best_cards <= result.cards:
        return False
    result.cards, result.builds = search.best_cards, nodes[search.best].builds
    result.delay, index = 0, search.best
    while index:
        node, parent = nodes[index], nodes[nodes[index].parent]
        lifted = node.card == parent.base[node.source] and parent.support[node.source] < FLOOR
        result.delay = 0 if lifted or node.home != parent.home else result.delay + 1
        index = signed(node.parent)
    return True


@kernel
def run_batch(
    jobs: np.ndarray,
    searches: np.ndarray,
    stages: np.ndarray,
    nodes: np.ndarray,
    entries: np.ndarray,
    seen: np.ndarray,
    compacts: np.ndarray,
    results: np.ndarray,
    allowance: int,
) -> tuple[int, int]:
    """Go on solving rows. Returns why it stopped, and the row that this concerns."""
    job, search = jobs[0], searches[0]
    while job.row < len(compacts):
        row, stage, result = job.row, stages[job.stage], results[job.row]
        if not job.searching:
            _start(search, stage, nodes, seen, compacts[row])
            job.searching = True
            allowance -= _START_COST
        limit = min(stage.limit, job.budget - result.positions, len(nodes))
        allowance = _search(search, stage, nodes, entries, seen, limit, allowance)
        if _is_running(search, entries, limit) and not job.out_of_time:
            return PAUSED, row
        improved = _conclude(search, stage, result, nodes)
        job.searching = False
        job.stage += 1
        given_up = job.stage == len(stages) or result.positions >= job.budget or job.out_of_time
        if result.verdict != UNKNOWN or given_up:
            job.row, job.stage, job.out_of_time = row + 1, 0, False
        if improved and result.cards >= job.lines_from_cards:
            return LINE_READY, row
    return FINISHED, job.row
