"""What `mccf.compare` returns."""

from pathlib import Path
from typing import Any

from mccf.experiments.comparison import Comparison
from mccf.report.grid import Grid
from mccf.report.tables import main_grid
from mccf.storage.files import PathLike


class Results(Comparison):
    """A comparison that can also write itself out."""

    def to_markdown(self, **config: Any) -> str:
        return self._grid(config).markdown()

    def to_latex(self, **config: Any) -> str:
        return self._grid(config).latex()

    def report(self, path: PathLike, **config: Any) -> Path:
        """Write one HTML file with the tables, the charts and all that is needed to repeat them."""
        from mccf.report.html import write_report  # Plotly is slow to load

        write_report(path, self, self.config(**config))
        return Path(path)

    def _grid(self, config: dict[str, Any]) -> Grid:
        return main_grid(self, self.config(**config))
