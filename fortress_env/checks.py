"""Checks of the plain numbers that users pass."""

from typing import Any

from fortress_env.errors import FortressError


def whole_number(value: Any) -> int | None:
    """`value` as an int if it is a Python or NumPy integer (0-d arrays too), and not a bool."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        return None
    try:
        return value.__index__()
    except TypeError:
        return None


def check_count(name: str, value: Any, most: int) -> int:
    count = whole_number(value)
    if count is None or not 1 <= count <= most:
        raise FortressError(f"{name} is a whole number from 1 to {most:,}, not {value!r:.60}")
    return count


def check_seed(seed: Any) -> int:
    number = whole_number(seed)
    if number is None or number < 0:
        raise FortressError(f"a seed is a whole number from 0 up, not {seed!r:.60}")
    return number


def check_step_limit(limit: Any) -> int | None:
    """Gymnasium says "no limit" with None or -1."""
    is_unlimited = limit is None or whole_number(limit) == -1
    return None if is_unlimited else check_count("max_episode_steps", limit, 2**63)
