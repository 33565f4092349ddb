"""A diff under the list of its files. Only the lines in view are coloured and wrapped."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from rich.style import Style
from textual import events
from textual.strip import Strip

from switchboard_tui.core.diff import Comment, FileDiff, Line, parse_diff
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import counted, plain, visible
from switchboard_tui.room.panes.lines import Lines, Span, wrap

_BLOCK = 64  # lines that are coloured together
_BACKGROUNDS = {"+": "added", "-": "removed", "file": "surface"}
_SIGN_TONES = {"+": "good", "-": "bad", " ": "quiet"}
_GUTTER = 8


class DiffPane(Lines, can_focus=True):
    def __init__(self) -> None:
        super().__init__()
        self._diff: str | None = None
        self._notice = ""
        self._files: list[FileDiff] = []
        self._lines: list[Line] = []  # of every file, each under its heading
        self._starts: list[int] = []
        self._colours: dict[int, list[list[Span]]] = {}
        self._comments: dict[tuple[str, Line], str] = {}
        self._first = self._cursor = 0
        self._drawn: list[tuple[Strip, int]] | None = None  # each with the line that a click on it selects

    def say(self, notice: str) -> None:
        self.show("")
        self._diff, self._notice = None, notice

    def show(self, diff: str) -> None:
        if diff != self._diff:
            self._diff, self._notice, self._files = diff, tr("Nothing has changed."), parse_diff(diff)
            self._lines, self._starts, self._colours = [], [], {}
            for file in self._files:
                self._starts.append(len(self._lines))
                self._lines += [Line("file", file.path), *file.lines]
            self.move(0)

    def show_comments(self, comments: Sequence[Comment]) -> None:
        if (by_line := {(comment.path, comment.line): comment.text for comment in comments}) != self._comments:
            self._comments = by_line
            self.move(0)

    @property
    def comment(self) -> Comment | None:
        """On the line at the cursor, with its text so far."""
        if not self._lines:
            return None
        path, line = self._key(self._cursor)
        return Comment(path, line, self._comments.get((path, line), ""))

    def move(self, lines: int) -> None:
        self._cursor = max(0, min(self._cursor + lines, len(self._lines) - 1))
        self._first = max(min(self._first, self._cursor), self._cursor - self._height)
        self._drawn = None
        self.refresh()

    def scroll_lines(self, lines: int) -> None:
        self._first = max(0, min(self._first + lines, len(self._lines) - 1))
        self._cursor = self._first
        self.move(0)

    def page(self, direction: int) -> None:
        in_view = len({place for _, place in self._draw()[self._list_height :]})
        self.scroll_lines(max(1, in_view - 1) if direction > 0 else 1 - self._height)

    def jump(self, *, to_end: bool) -> None:
        self.move(len(self._lines) * (1 if to_end else -1))

    def step_file(self, by: int) -> None:
        if self._files:
            wanted = max(0, min(self._file_at(self._cursor) + by, len(self._files) - 1))
            self.scroll_lines(self._starts[wanted] - self._first)

    def on_resize(self) -> None:
        self.move(0)

    def on_focus(self) -> None:
        self.move(0)
        self.room.detail.facts.refresh()

    on_blur = on_focus

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-3)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(3)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.y < len(drawn := self._draw()):
            place = drawn[event.y][1]
            self.scroll_lines(place - self._first) if event.y < self._list_height else self.move(
                place - self._cursor
            )

    def notify_style_update(self) -> None:
        self._drawn = None
        super().notify_style_update()

    def render_line(self, y: int) -> Strip:
        drawn = self._draw()
        return drawn[y][0] if y < len(drawn) else self.strip([])

    @property
    def _list_height(self) -> int:
        return 1 + min(len(self._files), max(1, self.size.height // 5))

    @property
    def _height(self) -> int:
        return max(1, self.size.height - self._list_height)

    def _file_at(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

    def _key(self, place: int) -> tuple[str, Line]:
        return self._files[self._file_at(place)].path, self._lines[place]

    def _draw(self) -> list[tuple[Strip, int]]:
        if self._drawn is None and not self._files:
            parts = wrap([(plain(self._notice), "text")], self.size.width - 2)
            self._drawn = [(self.strip([(" ", "text"), *part]), 0) for part in parts]
        if self._drawn is None:
            body = [
                (strip, place)
                for place in range(self._first, min(self._cursor + 1, len(self._lines)))
                for strip in self._strips(place)
            ]
            while (
                len(body) > self._height and self._first < self._cursor
            ):  # wrapped lines pushed the cursor out
                self._first += 1
                body = [row for row in body if row[1] >= self._first]
            for place in range(self._cursor + 1, len(self._lines)):
                if len(body) >= self._height:
                    break
                body += [(strip, place) for strip in self._strips(place)]
            self._drawn = [*self._file_list(), *body]
        return self._drawn

    def _file_list(self) -> list[tuple[Strip, int]]:
        files, palette, current = self._files, self.room.palette, self._file_at(self._cursor)
        added, removed = sum(file.added for file in files), sum(file.removed for file in files)
        total: list[Span] = [
            (f" {counted(len(files), 'file')} ", "strong"),
            (f"+{added:,} ", "good"),
            (f"-{removed:,}", "bad"),
        ]
        unsent = (
            tr("{comments} to send ", comments=counted(len(self._comments), "comment"))
            if self._comments
            else ""
        )
        rows = [(self.strip(total, [(unsent, "warning")], palette.bar), self._cursor)]
        shown = self._list_height - 1
        first = max(0, min(current - shown // 2, len(files) - shown))
        for index in range(first, first + shown):
            name: list[Span] = [
                (" ▸ " if index == current else "   ", "text"),
                (_name(files[index]), "text" if index == current else "quiet"),
            ]
            rows.append((self.strip(name, _size(files[index])), self._starts[index]))
        return rows

    def _strips(self, place: int) -> list[Strip]:
        line, palette, width = self._lines[place], self.room.palette, self.size.width
        role = "selection" if place == self._cursor and self.has_focus else _BACKGROUNDS.get(line.kind)
        base = palette.base + Style(bgcolor=palette.colours[role]) if role else palette.base
        base = palette.selected if role == "selection" else base
        if line.kind == "file":
            file = self._files[self._file_at(place)]
            strips = [self.strip([(f" {_name(file)}", "strong")], _size(file), base)]
        elif line.kind in _SIGN_TONES:
            gutter: list[Span] = [
                (f"{line.number:>{_GUTTER - 2}} ", "quiet"),
                (line.kind, _SIGN_TONES[line.kind]),
            ]
            parts = wrap(self._spans(place), width - _GUTTER)
            strips = [
                self.strip([*(gutter if not n else [(" " * _GUTTER, "text")]), *part], base=base)
                for n, part in enumerate(parts)
            ]
        else:
            strips = [self.strip([(f" {visible(line.text[:300]).expandtabs(4)}", "quiet")], base=base)]
        for text in self._comments.get(self._key(place), "").splitlines():
            parts = wrap([(text.expandtabs(4), "warning")], width - _GUTTER)
            strips += [
                self.strip([("▌ ".rjust(_GUTTER), "warning"), *part], base=palette.bar) for part in parts
            ]
        return strips

    def _spans(self, place: int) -> list[Span]:
        from switchboard_tui.room.panes.syntax import colour

        index = self._file_at(place)
        start = place - (place - self._starts[index]) % _BLOCK
        if start not in self._colours:
            end = min(start + _BLOCK, self._starts[index] + 1 + len(self._files[index].lines))
            self._colours[start] = colour(self._files[index].path, self._lines[start:end])
        return self._colours[start][place - start]


def _name(file: FileDiff) -> str:
    return visible(file.path).replace("\n", "\\n").replace("\t", "\\t")


def _size(file: FileDiff) -> list[Span]:
    return (
        [("binary ", "quiet")]
        if file.is_binary
        else [(f"+{file.added} ", "good"), (f"-{file.removed} ", "bad")]
    )
