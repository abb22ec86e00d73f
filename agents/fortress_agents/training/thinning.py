"""Learning from a position costs three times as much as playing it, and most teach next to nothing."""

import numpy as np

_FLOOR = 0.1  # of the mean, which bounds the weights


def thin(importance: np.ndarray, share: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """About `share` of the rows, drawn by importance, and weights that keep a mean over them unbiased."""
    importance = importance + _FLOOR * importance.mean() + np.finfo(np.float32).tiny
    # The greatest are certain, and the others share what is left in proportion.
    ranked = np.sort(importance.astype(np.float64))[::-1]
    left = max(share * len(ranked), 1) - np.arange(len(ranked))
    scale = (left / ranked[::-1].cumsum()[::-1]).max()
    chances = np.minimum(scale * importance, 1)
    rows = np.flatnonzero(random.random(len(chances)) < chances + 1e-6)
    return rows, (chances.mean() / chances[rows]).astype(np.float32)
