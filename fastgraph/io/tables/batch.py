"""The unit in which tables are read."""

import dataclasses
from collections import Counter
from typing import Any, Self

import numpy as np


@dataclasses.dataclass
class Batch:
    """Consecutive rows, as a column for each role. Row `i` comes from line `first_line + lines[i]`.

    `skipped` counts the lines between them that are not rows, by reason.
    """

    columns: dict[str, Any]
    lines: range | np.ndarray
    skipped: Counter[str] = dataclasses.field(default_factory=Counter)
    first_line: int = 1

    def select_rows(self, is_selected: np.ndarray) -> Self:
        rows = np.flatnonzero(is_selected)
        columns = {role: column.take(rows) for role, column in self.columns.items()}
        return dataclasses.replace(self, columns=columns, lines=np.asarray(self.lines)[rows])
