"""Finds the conversations that were held in a project outside Switchboard."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.packet import route_of
from switchboard_tui.core.prompt import is_order_prompt
from switchboard_tui.core.secrets import redact, secret_values
from switchboard_tui.core.tables import suggestion
from switchboard_tui.core.text import one_line
from switchboard_tui.protocol.relay import Hit, Outside, Storage
from switchboard_tui.relay.digest import Digest, is_request
from switchboard_tui.relay.products import PRODUCTS, Environment, Step, Stored
from switchboard_tui.workspace.project import Project


def find(project: Project, environment: Environment, peer: str = "") -> list[Outside]:
    """Newest first. It reads only the opening of each."""
    if (name := route_of(peer.lower())) not in ("", "auto", *PRODUCTS):
        cause = tr("the conversations of {peer} cannot be read.", peer=one_line(peer, 40))
        raise BadInput(Problem("--from", f"{cause} {suggestion(name, [*PRODUCTS])}"))
    found, secrets = [], secret_values(environment)
    for route, product in PRODUCTS.items():
        for stored in (
            product.find(product.root(environment), project.root) if name in ("", "auto", route) else ()
        ):
            if isinstance(stored.folder, str) and _belongs(stored.folder, project):
                goal = next(filter(is_request, islice(product.read(stored), 200)), Step("user", "")).text
                with suppress(OSError):
                    at = stored.updated_at or stored.path.stat().st_mtime
                    title = one_line(redact(goal[:2000], secrets), 120)
                    is_ours = is_order_prompt(goal)
                    found += (
                        [Outside(route, stored.id, str(stored.path), stored.folder, at, title)]
                        if goal and not is_ours
                        else []
                    )
    return sorted(found, key=lambda one: -one.updated_at)


def choose(found: list[Outside], session: str) -> Outside | None:
    """By its id, the start of that, or its file. Without one, the newest."""
    if not session:
        return next(iter(found), None)
    name = session.rpartition("://")[2]
    matches = [
        one for one in found if one.id.startswith(name) or os.path.realpath(one.path) == os.path.realpath(name)
    ]
    if len(matches) != 1:
        cause = tr("several conversations match") if matches else tr("this project has no conversation")
        raise BadInput(
            Problem(
                "--session",
                tr("{cause} {name}. See `switchboard workspace`.", cause=cause, name=one_line(session, 200)),
            )
        )
    return matches[0]


def storages(project: Project, environment: Environment) -> list[Storage]:
    found = find(project, environment)
    return [
        Storage(
            route,
            product.title,
            str(root),
            root.exists(),
            product.is_verified,
            [one for one in found if one.peer == route],
        )
        for route, product in PRODUCTS.items()
        for root in [product.root(environment)]
    ]


def steps_of(outside: Outside) -> Iterator[Step]:
    return PRODUCTS[outside.peer].read(Stored(outside.id, outside.folder, Path(outside.path)))


def search(found: list[Outside], keyword: str, environment: Environment, limit: int) -> list[Hit]:
    hits: list[Hit] = []
    for outside in found:
        if len(hits) < limit and (hit := _search_one(outside, keyword.casefold(), secret_values(environment))):
            hits.append(hit)
    return hits


def _search_one(outside: Outside, keyword: str, secrets: list[str]) -> Hit | None:
    mentions, excerpt = 0, ""
    for step in steps_of(outside):
        if (place := step.text.casefold().find(keyword)) >= 0:
            around = redact(step.text[max(0, place - 2000) : place + 2000], secrets)
            start = max(0, around.casefold().find(keyword) - 60)
            mentions, excerpt = mentions + 1, one_line(around[start:], 200)
    if not mentions:
        return None
    digest = Digest(steps_of(outside), secrets)
    last = one_line(digest.last_words, 300)
    return Hit(
        outside,
        mentions,
        excerpt,
        digest.count,
        last,
        digest.latest("done")[-3:],
        digest.latest("open")[-3:],
        digest.latest("files")[-8:],
    )


def _belongs(folder: str, project: Project) -> bool:
    """A folder within the repository does, unless it is a repository of its own."""
    path, root = Path(os.path.realpath(folder)), Path(project.root)
    if not (os.path.isabs(folder) and path.is_relative_to(root)):
        return False
    between = [one for one in (path, *path.parents) if one != root and one.is_relative_to(root)]
    return not between or (project.in_git and not any((one / ".git").exists() for one in between))
