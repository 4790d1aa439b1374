"""Draws the results of the peers suite as an SVG, in colours that can be read on light and dark pages."""

from collections.abc import Iterator, Mapping
from html import escape

from bench.harness import format_cell
from bench.peer_readers.matrix import ERPL, SPILE_DEFAULT, Case, Result, Results

TEXT_COLOUR, SPILE_COLOUR, PEER_COLOUR = "#767d86", "#2f81f7", "#8c959f"
BARS = {
    "Spile": [SPILE_DEFAULT],
    "Script on erpl-pyrfc": ["erpl-pyrfc"],
    "Script on saprfclib": ["saprfclib"],
    "ERPL": ERPL,
}
PANELS = {"wall": ("Wall time", "s"), "cpu": ("Client CPU", "s"), "peak_mb": ("Peak memory", "MB")}
NOTES = [
    "Shorter is better. The server is Spile's simulator, not an SAP system.",
    "saprfclib's memory is the largest of its five processes.",
]
LABEL_WIDTH, PANEL_WIDTH, BAR_WIDTH, LINE = 150, 230, 160, 19


def draw_text(x: float, y: float, content: str, bold: bool = False) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{' font-weight="bold"' if bold else ""}>{escape(content)}</text>'


def draw_case(case: Case, readers: Mapping[str, Result], top: int) -> Iterator[tuple[int, str]]:
    """The elements for one case, each with its baseline. Each panel has its own scale, from zero."""
    lines = {label: [readers[name] for name in names if name in readers] for label, names in BARS.items()}
    lines = {label: results for label, results in lines.items() if results}
    yield top, draw_text(0, top, str(case), bold=True)
    for panel, (figure, (title, unit)) in enumerate(PANELS.items()):
        left = LABEL_WIDTH + panel * PANEL_WIDTH
        yield top + LINE, draw_text(left, top + LINE, title)
        best = {
            label: min((result.figures[figure] for result in results if result.is_correct), default=0.0)
            for label, results in lines.items()
        }
        for line, (label, value) in enumerate(best.items(), start=2):
            y = top + line * LINE
            if panel == 0:
                yield y, draw_text(0, y, label) + ("" if value else draw_text(left, y, lines[label][0].fault))
            if value:
                width = max(1.0, value / max(best.values()) * BAR_WIDTH)
                colour = SPILE_COLOUR if label == "Spile" else PEER_COLOUR
                yield y, f'<rect x="{left}" y="{y - 11}" width="{width:.1f}" height="13" fill="{colour}"/>'
                yield y, draw_text(left + width + 5, y, f"{format_cell(value)} {unit}")


def draw(results: Results) -> str:
    """Shows the cases from 10,000 rows that ERPL has finished."""
    elements: list[str] = []
    bottom = -LINE
    for case, readers in sorted(results.items()):
        if case.rows >= 10_000 and any(readers.get(name, Result()).is_correct for name in ERPL):
            baselines, shapes = zip(*draw_case(case, readers, bottom + 2 * LINE), strict=True)
            elements += shapes
            bottom = max(baselines)
    if not elements:
        raise SystemExit("Nothing to draw: first run a case of at least 10,000 rows that ERPL finishes.")
    bottom += LINE
    for note in NOTES:
        bottom += LINE
        elements.append(draw_text(0, bottom, note))
    width, height = LABEL_WIDTH + len(PANELS) * PANEL_WIDTH, bottom + LINE // 2
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            f'height="{height}" font-family="sans-serif" font-size="13" fill="{TEXT_COLOUR}" role="img">',
            "<title>Spile and other readers copy a table into Parquet</title>",
            *elements,
            "</svg>\n",
        ]
    )
