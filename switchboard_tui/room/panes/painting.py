"""A short cut to the terminal. Textual's own way waits for its frame timer, then renders every pane."""

from __future__ import annotations

from textual._compositor import ChopsUpdate
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


def paint_rows(pane: Widget, rows: set[int]) -> None:
    """Repaints rows of a pane that has no border: at once, unless something may lie over it."""
    app, screen, (x, top, width, height) = pane.app, pane.screen, pane.region
    if not (lines := [Region(0, y, width, 1) for y in sorted(rows) if y < height]):
        return
    may_be_covered = app.screen is not screen or bool(app._notifications)
    if may_be_covered or app._batch_count or not screen.region.contains_region(pane.region):
        pane.refresh(*lines)
        return
    pane._styles_cache.set_dirty(*lines)
    strips = pane.render_lines(Region.from_union(lines))
    chops: list[dict[int, Strip]] = [{}] * (top + lines[0].y)  # it takes them by row of the screen
    chops += [{x: strip} for strip in strips]
    spans = [(top + line.y, x, x + width) for line in lines]
    app._display(screen, ChopsUpdate(chops, spans, [[x + width]] * len(chops)))
