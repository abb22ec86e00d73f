"""Threads that share an environment take turns, so the result is that of the same calls in some order."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.helpers import make, make_vec


def test_two_threads_stepping_one_batch_equal_one_thread():
    shared = make_vec("freecell", 4096, observation="compact", max_episode_steps=3)
    shared.reset(seed=0)
    alone, actions = copy.deepcopy(shared), np.full(4096, 8)

    def play(envs, steps):
        return [hash(envs.step(actions)[0].tobytes()) for _ in range(steps)]

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(play, [shared] * 2, [100] * 2)
    assert sorted(first + second) == sorted(play(alone, 200))


EITHER = [
    lambda env: env.reset(),
    lambda env: env.action_masks(),
    lambda env: env.render(),
    lambda env: setattr(env, "np_random", np.random.default_rng(0)),
    copy.deepcopy,
]
SINGLE = [lambda env: env.step(0), lambda env: env.position, lambda env: env.save()]
BATCH = [lambda envs: envs.step([0] * 4), lambda envs: envs.positions, lambda envs: envs.slot_envs[1].step(0)]


@pytest.mark.parametrize(
    ("build", "use"),
    [*((make, use) for use in EITHER + SINGLE), *((make_vec, use) for use in EITHER + BATCH)],
)
def test_every_use_waits_for_a_reset_in_another_thread(build, use, monkeypatch):
    env = build(winnable_only=True, render_mode="ansi").unwrapped
    env.reset(seed=0)
    use(env)  # compiled and imported, so that only a lock can hold it up
    other, held_up = threading.Thread(target=use, args=[env]), []

    def meanwhile(batch, actions):
        if not held_up and threading.current_thread() is not other:
            other.start()
            other.join(0.02)
            held_up.append(other.is_alive())

    monkeypatch.setattr("fortress_env.batch.Batch.prepare_deals", meanwhile)
    env.reset(seed=0)
    other.join()
    assert held_up == [True]
