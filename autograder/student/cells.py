"""An answer that is in the cells of the notebook that is running."""

import sys
from pathlib import Path
from typing import Any

from autograder.answers.notebook import Extract, Notebook, current_cells
from autograder.cases.public import PublicChecks


def shell() -> Any:
    return "IPython" in sys.modules and sys.modules["IPython"].get_ipython()


def cell_history() -> list[str]:
    return running.history_manager.input_hist_raw[1:] if (running := shell()) else []


def answer_in_cells(root: Path, exercise: str, in_page_order: bool = False) -> Extract | None:
    """Its cells are numbered as Jupyter shows them, in the order in which they were run.

    Only if that is also their order on the page can we tell which are below the self-check.
    """
    functions = PublicChecks.read(root / exercise).signatures
    cells = current_cells(cell_history(), functions)
    if not in_page_order:
        cells.append(f"check({exercise!r})")
    return Notebook(cells).extract(functions, exercise)
