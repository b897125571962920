"""What a run measured, as it is written to JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

# A figure for each row, such as a library, and each column, such as an engine.
Grid = dict[str, dict[str, float]]


@dataclass
class Results:
    machine: str
    guest_compiler: str
    method: str
    engines: dict[str, str]
    run_nanoseconds: Grid = field(default_factory=dict)
    instructions: Grid = field(default_factory=dict)
    code_bytes: Grid = field(default_factory=dict)
    compile_cpu_seconds: Grid = field(default_factory=dict)
    compile_peak_bytes: Grid = field(default_factory=dict)
    program_start_seconds: Grid = field(default_factory=dict)
    program_work_seconds: Grid = field(default_factory=dict)
    scaling: Grid = field(default_factory=dict)
    call_nanoseconds: Grid = field(default_factory=dict)
    instantiate_nanoseconds: Grid = field(default_factory=dict)
    scanline_nanoseconds: Grid = field(default_factory=dict)
    criterion_nanoseconds: Grid = field(default_factory=dict)
    archive_nanoseconds: Grid = field(default_factory=dict)
    debug_costs: Grid = field(default_factory=dict)
    archive_costs: Grid = field(default_factory=dict)
    guest_call_nanoseconds: Grid = field(default_factory=dict)
    git_nanoseconds: Grid = field(default_factory=dict)


def select(grid: Grid, rows: Iterable[str]) -> Grid:
    """Those of `rows` that were measured."""
    return {row: grid[row] for row in rows if row in grid}


def having(grid: Grid, columns: Sequence[str]) -> Grid:
    """The rows that have the first of `columns`, with those columns alone."""
    rows = {name: row for name, row in grid.items() if columns[0] in row}
    return {name: {c: row[c] for c in columns if c in row} for name, row in rows.items()}


def relative(grid: Grid, base: str) -> Grid:
    """Each figure as a multiple of the one in the column `base`."""
    return {row: {c: v / cells[base] for c, v in cells.items()} for row, cells in grid.items()}


def with_mean(grid: Grid) -> Grid:
    """`grid`, and the geometric mean of each column that has no gaps."""
    columns = [c for c in next(iter(grid.values())) if all(c in row for row in grid.values())]
    mean = {c: geometric_mean(cells[c] for cells in grid.values()) for c in columns}
    return {**grid, "geomean": mean}
