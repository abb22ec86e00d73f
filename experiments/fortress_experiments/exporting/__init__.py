"""An agent's games as a Minari dataset."""

from fortress_experiments.exporting.exporter import Export, export

__all__ = ["Export", "export"]
