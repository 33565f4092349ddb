"""The schema, as the steps that build it. A released step never changes: add another."""

from __future__ import annotations

MIGRATIONS = (
    """
    CREATE TABLE supervisors (
        id        TEXT PRIMARY KEY,
        project   TEXT NOT NULL,
        dismissed INTEGER NOT NULL,
        record    TEXT NOT NULL
    );
    CREATE INDEX supervisors_in_view ON supervisors (dismissed) WHERE NOT dismissed;

    CREATE TABLE events (
        seq           INTEGER PRIMARY KEY,
        at            REAL NOT NULL,
        project       TEXT NOT NULL,
        supervisor    TEXT NOT NULL,
        executor_type TEXT NOT NULL,
        kind          TEXT NOT NULL,
        summary       TEXT NOT NULL,
        data          TEXT NOT NULL
    );
    CREATE INDEX events_by_supervisor ON events (supervisor, seq);
    CREATE INDEX events_by_project ON events (project, seq);

    CREATE TABLE drafts (
        project TEXT PRIMARY KEY,
        fields  TEXT NOT NULL
    );

    CREATE TABLE grants (
        project TEXT NOT NULL,
        command TEXT NOT NULL,
        PRIMARY KEY (project, command)
    );
    """,
    """
    CREATE INDEX supervisors_by_member ON supervisors (
        project, json_extract(record, '$.assignment.member'), json_extract(record, '$.assignment.assigned_at')
    );
    CREATE INDEX supervisors_by_alias ON supervisors (json_extract(record, '$.managed.alias'));
    """,
    """
    CREATE TABLE words (
        id   TEXT PRIMARY KEY,
        text TEXT NOT NULL
    );
    INSERT INTO words SELECT id, words_of(record) FROM supervisors;

    CREATE TABLE spending (
        supervisor    TEXT NOT NULL,
        place         INTEGER NOT NULL,
        project       TEXT NOT NULL,
        day           TEXT NOT NULL,
        member        TEXT NOT NULL,
        input_tokens  INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL,
        cost          REAL,
        PRIMARY KEY (supervisor, place)
    );
    UPDATE supervisors SET record = json_set(record, '$.spent', json_array(json_object(
        'day', date(json_extract(record, '$.created_at'), 'unixepoch', 'localtime'),
        'member', coalesce(json_extract(record, '$.assignment.member'), ''),
        'conversation', coalesce(json_extract(record, '$.conversation.id'), ''),
        'input_tokens', json_extract(record, '$.usage.input_tokens'),
        'output_tokens', json_extract(record, '$.usage.output_tokens')
    ))) WHERE json_extract(record, '$.usage') IS NOT NULL;
    INSERT INTO spending
    SELECT supervisors.id, key, project, json_extract(value, '$.day'), json_extract(value, '$.member'),
        json_extract(value, '$.input_tokens'), json_extract(value, '$.output_tokens'), NULL
    FROM supervisors, json_each(record, '$.spent');

    CREATE TABLE visits (
        project TEXT PRIMARY KEY,
        at      REAL NOT NULL
    );
    """,
)
