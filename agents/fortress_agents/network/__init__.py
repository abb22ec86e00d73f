"""Our network: its input encoding, its layers and its checkpoints."""

from dataclasses import dataclass

MOST_CAUTION = 4  # it magnifies rounding errors, and agents allow for only so much


@dataclass(frozen=True)
class Shape:
    """Saved Stable-Baselines3 models pickle this class by its path, so it stays here."""

    width: int = 32
    hidden: int = 32
    layers: int = 12
