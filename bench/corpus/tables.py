"""Results as Markdown tables, which also read well on a terminal."""

from .archives import ARCHIVES, HARD_ARCHIVES
from .guests import CORPUS, HELD_OUT
from .results import Grid, Results, having, relative, select, with_mean

Cells = dict[str, dict[str, str]]


def _table(title: str, cells: Cells) -> str:
    if not cells:
        return ""
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    rows = [["", *columns]]
    rows += [[name, *(row.get(column, "") for column in columns)] for name, row in cells.items()]
    widths = [max(4, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [
        [row[0].ljust(widths[0]), *(c.rjust(w) for c, w in zip(row[1:], widths[1:], strict=True))]
        for row in rows
    ]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def _cells(grid: Grid, unit: float, digits: int) -> Cells:
    return {r: {c: f"{v / unit:,.{digits}f}" for c, v in row.items()} for r, row in grid.items()}


def _ratios(title: str, grid: Grid, unit: str, nanoseconds: float) -> str:
    """Times as multiples of the first column's, and wzc's also as multiples of Wasmtime's."""
    if not grid:
        return ""
    columns = list(next(iter(grid.values())))
    base = columns[0]
    cells: Cells = {}
    for name, ratios in with_mean(relative(grid, base)).items():
        row = {f"{base}, {unit}": f"{grid[name][base] / nanoseconds:,.1f}" if name in grid else ""}
        row |= {column: f"{ratios[column]:.3f}" for column in ratios if column != base}
        if "wasmtime" in columns[1:]:
            ours = (column for column in columns if column.startswith("wzc"))
            row |= {f"{c} / wasmtime": f"{ratios[c] / ratios['wasmtime']:.3f}" for c in ours}
        cells[name] = row
    return _table(f"{title}, relative to {base}", cells)


def markdown(results: Results) -> str:
    """Every table for which there are figures."""
    settings = {
        "machine": results.machine,
        "guest compiler": results.guest_compiler,
        "method": results.method,
        **results.engines,
    }
    runs = results.run_nanoseconds
    columns = list(dict.fromkeys(column for row in runs.values() for column in row))
    plain = having(runs, [column for column in columns if column != "switches"])
    switched = {name: row for name, row in runs.items() if "switches" in row}
    archives = results.archive_nanoseconds
    parts = [
        "".join(f"- {name}: {value}\n" for name, value in settings.items()) + "\n",
        _ratios("Run time", select(plain, CORPUS), "ms", 1e6),
        _ratios("Run time beside Debian's builds", having(plain, ["debian", *columns]), "ms", 1e6),
        _ratios("Run time of the held-out libraries", select(plain, HELD_OUT), "ms", 1e6),
        _ratios("With 64-bit paths", having(switched, ["native", "wzc", "switches"]), "ms", 1e6),
        _ratios("Large programs, once started", results.program_work_seconds, "ms", 1e-3),
        _table("Starting them, CPU seconds", _cells(results.program_start_seconds, 1, 2)),
        _ratios("Instructions", results.instructions, "millions", 1e6),
        _table("Machine code, KB", _cells(results.code_bytes, 1e3, 0)),
        _table("Compiling, CPU seconds", _cells(results.compile_cpu_seconds, 1, 2)),
        _table("Compiling, peak MB", _cells(results.compile_peak_bytes, 1e6, 0)),
        _table("Writing debug files", _cells(results.debug_costs, 1, 2)),
        _table("Compiling and verifying extreme modules", _cells(results.scaling, 1, 1)),
        _table("A call from the host, ns", _cells(results.call_nanoseconds, 1, 1)),
        _table(
            "Making and destroying an instance, µs", _cells(results.instantiate_nanoseconds, 1e3, 1)
        ),
        _ratios("One JPEG scanline for each call", results.scanline_nanoseconds, "ns", 1),
        _table("The criterion benchmarks, ns", _cells(results.criterion_nanoseconds, 1, 2)),
        _ratios("Debian's archives", select(archives, ARCHIVES), "ms", 1e6),
        _ratios("Archives of assembly", select(archives, HARD_ARCHIVES), "ms", 1e6),
        _table("Compiling the archives", _cells(results.archive_costs, 1, 2)),
        _ratios("A call of each kind of guest", results.guest_call_nanoseconds, "ns", 1),
        _ratios("git over a sandboxed zlib", results.git_nanoseconds, "ms", 1e6),
    ]
    return "".join(parts).rstrip()
