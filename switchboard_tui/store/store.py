"""Every query. Only the broker opens the store."""

from __future__ import annotations

import asyncio
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiosqlite
from msgspec import DecodeError, json

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Event
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.search import searched_text
from switchboard_tui.core.spending import GROUPINGS, Total
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.store.schema import MIGRATIONS

_EVENT_COLUMNS = "seq, at, supervisor, executor_type, kind, summary, data"
_LOCK_PATIENCE = 1  # seconds
_supervisor = json.Decoder(Supervisor)


class Store:
    def __init__(self, path: Path, database: aiosqlite.Connection) -> None:
        self._path = path
        self._database = database
        self._writing = asyncio.Lock()

    @classmethod
    async def open(cls, path: Path) -> Store:
        store = None
        try:
            path.touch(0o600)
            store = cls(path, await aiosqlite.connect(path, timeout=_LOCK_PATIENCE))
            await store._migrate(path)
        except (sqlite3.Error, OSError, Refused) as error:
            if store:
                await store.close()
            raise error if isinstance(error, Refused) else _trouble(path, phrase("opened"), error) from None
        return store

    async def _migrate(self, path: Path) -> None:
        version = await self._value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise Refused(
                tr(
                    "The store {path} was written by a newer Switchboard. Install that version again.",
                    path=path,
                )
            )
        await self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        await self._database.create_function("words_of", 1, _words_of)
        for number, step in enumerate(MIGRATIONS[version:], version + 1):
            await self._database.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")

    async def close(self) -> None:
        await self._writing.acquire()  # for good: a write under way ends first, and no other begins
        await self._database.close()

    async def commit(self, records: Sequence[Supervisor], events: Sequence[tuple[str, Event]]) -> None:
        """One transaction. Each event comes with its project."""
        rows = [
            (record.id, record.project, record.dismissed, json.encode(record).decode()) for record in records
        ]
        event_rows = [
            (
                project,
                e.seq,
                e.at,
                e.supervisor,
                e.executor_type,
                e.kind,
                e.summary,
                json.encode(e.data).decode(),
            )
            for project, e in events
        ]
        await self._transaction(
            {
                "INSERT INTO supervisors VALUES (?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET dismissed = excluded.dismissed, record = excluded.record": rows,
                "REPLACE INTO words VALUES (?, ?)": [(record.id, searched_text(record)) for record in records],
                "REPLACE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?, ?)": [
                    (
                        record.id,
                        place,
                        record.project,
                        one.day,
                        one.member,
                        one.input_tokens,
                        one.output_tokens,
                        one.cost,
                    )
                    for record in records
                    for place, one in enumerate(record.spent)
                ],
                f"INSERT INTO events (project, {_EVENT_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)": event_rows,
            }
        )

    async def last_seq(self) -> int:
        return int(await self._value("SELECT coalesce(max(seq), 0) FROM events"))

    async def last_number(self) -> int:
        return int(
            await self._value("SELECT coalesce(max(cast(substr(id, 2) AS INTEGER)), 0) FROM supervisors")
        )

    async def listed(self) -> list[Supervisor]:
        return await self._supervisors("NOT dismissed")

    async def search(self, project: str | None, words: Sequence[str], limit: int) -> list[Supervisor]:
        """The newest `limit` that have every word, or all with 0."""
        conditions = ["1"]
        conditions += ["project = ?1"] * (project is not None)
        lacks_a_word = "EXISTS (SELECT 1 FROM json_each(?2) WHERE NOT instr(words.text, value))"
        conditions += [f"id IN (SELECT words.id FROM words WHERE NOT {lacks_a_word})"] * bool(words)
        newest = f"SELECT rowid FROM supervisors WHERE {' AND '.join(conditions)} ORDER BY rowid DESC LIMIT ?3"
        return await self._supervisors(
            f"rowid IN ({newest})", project, json.encode(words).decode(), limit or -1
        )

    async def chain(self, project: str, name: str) -> list[Supervisor]:
        return await self._supervisors(
            "project = ?1 AND (id = ?2 OR json_extract(record, '$.order.chain') = ?2)", project, name
        )

    async def latest_of(self, member: str, project: str, limit: int) -> list[Supervisor]:
        latest = (
            "SELECT rowid FROM supervisors WHERE project = ? AND json_extract(record, '$.assignment.member') = ? "
            "ORDER BY json_extract(record, '$.assignment.assigned_at') DESC LIMIT ?"
        )
        return await self._supervisors(f"rowid IN ({latest})", project, member, limit)

    async def by_alias(self, alias: str) -> Supervisor | None:
        return next(iter(await self._supervisors("json_extract(record, '$.managed.alias') = ?", alias)), None)

    async def landed_since(self, project: str, commits: list[str]) -> list[Supervisor]:
        return await self._supervisors(
            "project = ? AND json_extract(record, '$.landed.commit') IN (SELECT value FROM json_each(?))",
            project,
            json.encode(commits).decode(),
        )

    async def supervisor(self, supervisor_id: str) -> Supervisor | None:
        return next(iter(await self._supervisors("id = ?", supervisor_id)), None)

    async def events(
        self, after: int, until: int, supervisors: list[str], kinds: list[str], limit: int
    ) -> list[Event]:
        filters = {"supervisor": supervisors, "kind": kinds}
        where = "".join(
            f" AND {name} IN ({', '.join('?' * len(values))})" for name, values in filters.items() if values
        )
        return await self._events(
            f"seq > ? AND seq <= ?{where} ORDER BY seq LIMIT ?", after, until, *supervisors, *kinds, limit
        )

    async def latest_events(self, project: str | None, after: int, until: int, limit: int) -> list[Event]:
        where = "project = ?1 AND " * (project is not None) + "seq > ?2 AND seq <= ?3"
        return (await self._events(f"{where} ORDER BY seq DESC LIMIT ?4", project, after, until, limit))[::-1]

    async def spending(self, grouping: str, project: str | None, first_day: str) -> list[Total]:
        column = GROUPINGS[GROUPINGS.index(grouping)]
        target = "(SELECT json_extract(record, '$.order.target') FROM supervisors WHERE id = supervisor)"
        rows = await self._rows(
            f"SELECT {column}, sum(input_tokens), sum(output_tokens), sum(cost), count(cost) = count(*), "
            f"{target if column == 'supervisor' else 'NULL'} FROM spending WHERE project = coalesce(?, project) AND day >= ? "
            f"GROUP BY 1 ORDER BY {'day' if column == 'day' else 'sum(input_tokens + output_tokens)'} DESC",
            (project, first_day),
        )
        return [
            Total(name, taken, given, cost, bool(whole), about or "")
            for name, taken, given, cost, whole, about in rows
        ]

    async def last_visit(self, project: str) -> float | None:
        at: float | None = await self._value("SELECT at FROM visits WHERE project = ?", project)
        return at

    async def note_visit(self, project: str, at: float) -> None:
        await self._transaction({"REPLACE INTO visits VALUES (?, ?)": [(project, at)]})

    async def draft(self, project: str) -> dict[str, str]:
        return json.decode(
            await self._value("SELECT fields FROM drafts WHERE project = ?", project) or "{}",
            type=dict[str, str],
        )

    async def keep_draft(self, project: str, fields: dict[str, str]) -> None:
        await self._transaction(
            {"REPLACE INTO drafts VALUES (?, ?)": [(project, json.encode(fields).decode())]}
        )

    async def grants(self, project: str) -> list[str]:
        """What the person has allowed for always in this project."""
        query = "SELECT command FROM grants WHERE project = ? ORDER BY command"
        return [row[0] for row in await self._rows(query, [project])]

    async def change_grants(self, project: str, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        await self._transaction(
            {
                "REPLACE INTO grants VALUES (?, ?)": [(project, command) for command in add],
                "DELETE FROM grants WHERE project = ? AND command = ?": [
                    (project, command) for command in remove
                ],
            }
        )

    async def _transaction(self, statements: dict[str, Sequence[tuple[Any, ...]]]) -> None:
        async with self._writing:
            try:
                for statement, rows in statements.items():
                    if rows:
                        await self._database.executemany(statement, rows)
                await self._database.commit()
            except sqlite3.Error as error:
                await self._database.rollback()
                raise _trouble(self._path, phrase("written"), error) from None

    async def _supervisors(self, condition: str, *values: Any) -> list[Supervisor]:
        query = f"SELECT record FROM supervisors WHERE {condition} ORDER BY rowid"
        rows = await self._rows(query, values)
        with self._reading():
            return await asyncio.to_thread(lambda: [_supervisor.decode(row[0]) for row in rows])

    async def _events(self, condition: str, *values: Any) -> list[Event]:
        rows = await self._rows(f"SELECT {_EVENT_COLUMNS} FROM events WHERE {condition}", values)
        with self._reading():
            return [Event(*row[:6], json.decode(row[6])) for row in rows]  # type: ignore[call-arg]

    async def _value(self, query: str, *values: Any) -> Any:
        return next((row[0] for row in await self._rows(query, values)), None)

    async def _rows(self, query: str, values: Sequence[Any]) -> Iterable[sqlite3.Row]:
        with self._reading():
            return await self._database.execute_fetchall(query, values)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, DecodeError) as error:
            raise _trouble(self._path, phrase("read"), error) from None


def _words_of(record: str) -> str:
    return searched_text(_supervisor.decode(record))


def _trouble(path: Path, verb: str, error: Exception) -> Refused:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        fix = tr("Another program holds it: close that one.")
    elif isinstance(error, OSError) or name.startswith(
        ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")
    ):
        fix = tr("Free some disk space, and see that you may write there.")
    else:
        fix = tr(
            "It is damaged, and is left as it is. Run `switchboard broker stop`, then put a backup in its place, or move it aside to start anew. Branches, workspaces and reports stay either way."
        )
    return Refused(
        tr("The store {path} cannot be {verb}: {error}. {fix}", path=path, verb=tr(verb), error=error, fix=fix)
    )
