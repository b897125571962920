"""Run times as an SVG bar chart."""

import math
from html import escape

from .guests import CORPUS, HELD_OUT
from .results import Results, relative, select, with_mean

COLOURS = {
    "wasmtime": "#e69f00",
    "wasm2c": "#bbbbbb",
    "wasm2c-segue": "#777777",
    "wzc-v2": "#56b4e9",
}
WZC_COLOUR = "#0072b2"
WIDTH, HEIGHT = 960, 360
LEFT, RIGHT, TOP, BOTTOM = 44, 12, 60, 44
GRID_STEP = 0.5


def _text(x: float, y: float, text: str, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>'


def _box(x: float, y: float, width: float, height: float, engine: str, hint: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    colour = COLOURS.get(engine, WZC_COLOUR)
    return f'<rect {place} fill="{colour}"><title>{escape(hint)}</title></rect>'


def svg(results: Results) -> str:
    """One group of bars for each library, as multiples of the first engine's time."""
    base, *engines = results.engines
    sets = {"corpus": CORPUS, "held out": HELD_OUT}
    measured = {title: select(results.run_nanoseconds, names) for title, names in sets.items()}
    grids = {title: with_mean(relative(grid, base)) for title, grid in measured.items() if grid}
    groups = [group for grid in grids.values() for group in grid.items()]
    steps = math.ceil(max(ratios[e] for _, ratios in groups for e in results.engines) / GRID_STEP)
    floor = HEIGHT - BOTTOM
    scale = (floor - TOP) / (steps * GRID_STEP)
    pitch = (WIDTH - LEFT - RIGHT) / len(groups)
    bar = pitch * 0.8 / max(len(engines), 1)

    title = f"Run time relative to {base} (lower is better)"
    parts = [_text(LEFT, 22, title, 'font-size="15" font-weight="bold"')]
    for index, engine in enumerate(engines):
        x = LEFT + 120.0 * index
        parts += [_box(x, 34, 12, 12, engine, engine), _text(x + 17, 44, engine, "")]
    for index, (name, ratios) in enumerate(groups):
        x = LEFT + pitch * index
        weight = "bold" if name == "geomean" else "normal"
        style = f'text-anchor="middle" font-weight="{weight}"'
        parts.append(_text(x + pitch / 2, floor + 16, name, style))
        for place, engine in enumerate(engines):
            height, hint = ratios[engine] * scale, f"{name}, {engine}: {ratios[engine]:.2f}"
            parts.append(
                _box(x + pitch * 0.1 + bar * place, floor - height, bar, height, engine, hint)
            )
    for step in range(steps + 1):
        y = floor - step * GRID_STEP * scale
        opacity = 0.8 if step * GRID_STEP == 1 else 0.15
        parts.append(
            f'<path d="M{LEFT} {y:.1f}H{WIDTH - RIGHT}" stroke="#000" opacity="{opacity}"/>'
        )
        parts.append(_text(LEFT - 6, y + 4, f"{step * GRID_STEP:.1f}", 'text-anchor="end"'))
    start = float(LEFT)
    for name, grid in grids.items():
        span = pitch * len(grid)
        parts.append(f'<path d="M{start + 4:.1f} {floor + 23}h{span - 8:.1f}" stroke="#777"/>')
        parts.append(_text(start + span / 2, floor + 37, name))
        start += span

    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="11">'
    )
    background = f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>'
    return "\n".join([opening, background, *parts, "</svg>\n"])
