"""Every query. Only the broker opens the store."""

from __future__ import annotations

import asyncio
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import aiosqlite
from msgspec import json

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Event
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.store.schema import MIGRATIONS

_EVENT_COLUMNS = "seq, at, supervisor, executor_type, kind, summary, data"
_supervisor = json.Decoder(Supervisor)


class Store:
    def __init__(self, database: aiosqlite.Connection) -> None:
        self._database = database
        self._writing = asyncio.Lock()

    @classmethod
    async def open(cls, path: Path) -> Store:
        store = None
        try:
            path.touch(0o600)
            store = cls(await aiosqlite.connect(path))
            await store._migrate(path)
        except (sqlite3.Error, OSError, Refused) as error:
            if store:
                await store.close()
            if isinstance(error, Refused):
                raise
            fix = "Free the file, or move it aside to start anew; saved work is in git either way."
            raise Refused(f"The store {path} cannot be opened: {error}. {fix}") from None
        return store

    async def _migrate(self, path: Path) -> None:
        version = await self._value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise Refused(f"The store {path} was written by a newer Switchboard. Install that version again.")
        await self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        for number, step in enumerate(MIGRATIONS[version:], version + 1):
            await self._database.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")

    async def close(self) -> None:
        await self._database.close()

    async def commit(self, records: Iterable[Supervisor], events: Sequence[tuple[str, Event]]) -> None:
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
                f"INSERT INTO events (project, {_EVENT_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)": event_rows,
            }
        )

    async def last_seq(self) -> int:
        return int(await self._value("SELECT coalesce(max(seq), 0) FROM events"))

    async def last_number(self) -> int:
        return int(
            await self._value("SELECT coalesce(max(cast(substr(id, 2) AS INTEGER)), 0) FROM supervisors")
        )

    async def supervisors(self, *, everything: bool, project: str | None = None) -> list[Supervisor]:
        return await self._supervisors(
            f"{'' if everything else 'NOT dismissed AND'} project = coalesce(?, project)", project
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
        record = await self._value("SELECT record FROM supervisors WHERE id = ?", supervisor_id)
        return _supervisor.decode(record) if record else None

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

    async def latest_events(self, project: str, after: int, until: int, limit: int) -> list[Event]:
        found = await self._events(
            "project = ? AND seq > ? AND seq <= ? ORDER BY seq DESC LIMIT ?", project, after, until, limit
        )
        return found[::-1]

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
        return [row[0] for row in await self._database.execute_fetchall(query, (project,))]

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
                raise Refused(
                    f"The store cannot be written: {error}. Free disk space, or close what locks it."
                ) from None

    async def _supervisors(self, condition: str, *values: Any) -> list[Supervisor]:
        query = f"SELECT record FROM supervisors WHERE {condition} ORDER BY rowid"
        rows = await self._database.execute_fetchall(query, values)
        return await asyncio.to_thread(lambda: [_supervisor.decode(row[0]) for row in rows])

    async def _events(self, condition: str, *values: Any) -> list[Event]:
        rows = await self._database.execute_fetchall(
            f"SELECT {_EVENT_COLUMNS} FROM events WHERE {condition}", values
        )
        return [Event(*row[:6], json.decode(row[6])) for row in rows]  # type: ignore[call-arg]

    async def _value(self, query: str, *values: Any) -> Any:
        return next((row[0] for row in await self._database.execute_fetchall(query, values)), None)
