"""From one request to its orders: those of a file, of a split, or of one order on several agents."""

from __future__ import annotations

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from msgspec import Struct

from switchboard_tui.core.dispatcher.intent import MODES, read_intent
from switchboard_tui.core.dispatcher.parts import Part, read_parts
from switchboard_tui.core.dispatcher.splitting import split_request
from switchboard_tui.core.errors import BadInput, Problem
from switchboard_tui.core.language import tr
from switchboard_tui.core.order import LISTS, MAX_ORDER_BYTES, names_in, without_checks
from switchboard_tui.core.text import one_line, plain

MOST_ORDERS = 200
Fields = dict[str, Any]
_ONLY_FOR_CHANGES = ("deliverables", "acceptance", "plan_first", "authority", "pattern", "chain")


class Entry(Struct):
    fields: Fields  # whose `after` names only supervisors that exist
    after: tuple[int, ...] = ()  # places in the batch, from 0


def entries_of(request: Mapping[str, Any], *, split: bool) -> list[Entry]:
    """A request holds the fields of one order, which its `orders` or the parts in its `split` then share."""
    shared = dict(request)
    tables, edited = shared.pop("orders", None) or shared.pop("order", None), shared.pop("split", "")
    target, _ = shared.get("target"), shared.pop("name", None)
    if tables is not None:
        if split:
            raise BadInput(Problem("--split", tr("the file holds several orders already. Leave the flag out.")))
        entries = _from_tables(tables, shared)
    elif isinstance(edited, str) and edited.strip():
        entries = _from_parts(read_parts(plain(edited)), shared)
    elif split and isinstance(target, str) and len(target) <= MAX_ORDER_BYTES:
        entries = _from_parts(split_request(plain(target)), shared)
    else:
        entries = [Entry(shared)]
    refuse_too_many(len(entries))
    try:
        TopologicalSorter({place: entry.after for place, entry in enumerate(entries)}).prepare()
    except CycleError as error:
        cycle = " after ".join(f"order {place + 1}" for place in reversed(error.args[1]))
        raise BadInput(
            Problem("after", tr("this is a cycle, so none could start: {cycle}. Remove one link.", cycle=cycle))
        ) from None
    return entries


def refuse_too_many(count: int) -> None:
    if count > MOST_ORDERS:
        raise BadInput(
            Problem(
                "orders",
                tr(
                    "there are {count:,}, and {most_orders} is the most at once. Send fewer.",
                    count=count,
                    most_orders=MOST_ORDERS,
                ),
            )
        )


def _from_tables(tables: Any, shared: Fields) -> list[Entry]:
    tables = [tables] if isinstance(tables, dict) else tables
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise BadInput(Problem("orders", tr("give each order a table of its own, headed [[orders]].")))
    if "target" in shared:
        raise BadInput(
            Problem("target", tr("it stands outside the [[orders]] tables. Give it a table of its own."))
        )
    refuse_too_many(len(tables))
    places = {str(place + 1): place for place in range(len(tables))}
    for place, table in enumerate(tables):
        if (name := str(table.get("name", "")).strip().casefold()) and places.setdefault(name, place) != place:
            cause = tr(
                "{name} stands for order {places} already. Choose another.",
                name=one_line(name, 40),
                places=places[name] + 1,
            )
            raise BadInput(Problem(f"order {place + 1}: name", cause))
    entries = []
    for table in tables:
        common = _shared_with(str(table.get("target", "")), table, shared)
        fields = {name: value for name, value in (common | table).items() if name != "name"}
        for name in LISTS & common.keys() & table.keys():  # its own lines never drop the shared ones
            fields[name] = [*lines_of(common[name]), *lines_of(table[name])]
        names = [name.casefold() for name in names_in(table.get("after", ()))]
        fields["after"] = [*names_in(shared.get("after", ())), *(name for name in names if name not in places)]
        entries.append(Entry(fields, tuple(places[name] for name in names if name in places)))
    return entries


def _from_parts(parts: list[Part], shared: Fields) -> list[Entry]:
    refuse_too_many(len(parts))
    if len(parts) == 1:
        return [Entry(shared | parts[0].fields | {"target": parts[0].text}, parts[0].after)]
    entries = [
        Entry(
            _shared_with(part.text, part.fields, shared)
            | part.fields
            | {"target": part.text, "deliverables": []},
            part.after,
        )
        for part in parts
    ]
    changing = [place for place, entry in enumerate(entries) if entry.fields.get("mode") not in MODES.values()]
    last_change = max(changing, default=-1)
    for path in lines_of(shared.get("deliverables", [])):  # each is owed by one part: the one that names it
        stem = str(path).rstrip("/").rpartition("/")[2].partition(".")[0].casefold()
        owner = next(
            (place for place, part in enumerate(parts) if stem and stem in part.text.casefold()), last_change
        )
        entries[owner].fields["deliverables"].append(path)
    return entries


def _shared_with(target: str, own: Mapping[str, Any], shared: Fields) -> Fields:
    """What is shared is meant for the orders that change something, so a question among them stays a question."""
    speaks_of_change = without_checks(target)[1] or own.keys() & {"acceptance", "deliverables", "authority"}
    mode = own.get("mode") or (not speaks_of_change and MODES.get(read_intent(target)))
    if mode not in MODES.values():
        return shared
    return {name: value for name, value in shared.items() if name not in _ONLY_FOR_CHANGES} | {"mode": mode}


def lines_of(value: Any) -> list[Any]:
    return (
        value.splitlines()
        if isinstance(value, str)
        else [*value]
        if isinstance(value, list | tuple)
        else [value]
    )
