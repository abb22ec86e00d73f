import gc
import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Tests run side by side, where torch's threads would fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# With torch and Numba loaded, Python's default spends much of the run on collecting.
gc.set_threshold(50_000)
