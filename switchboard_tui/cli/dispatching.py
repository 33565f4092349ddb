"""The dispatcher's commands: sending orders, the dry runs, the queue and the crew."""

from __future__ import annotations

import os
import shutil
import sys
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from msgspec import to_builtins

from switchboard_tui.cli.command import Command, is_person
from switchboard_tui.cli.open_room import current_folder
from switchboard_tui.cli.output import warn
from switchboard_tui.config import load_settings, read_toml
from switchboard_tui.core.dispatcher import telling
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.lifecycle import State
from switchboard_tui.core.order import LISTS, Order, as_typed, from_template, is_unfilled
from switchboard_tui.core.published import published
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.core.tables import suggestion
from switchboard_tui.protocol import messages as m

_LINT_CODES = {"ready": 0, "needs_work": 1, "blocked": 2}


class Dispatching(Command):
    def run_dispatch(self) -> int:
        records = self._send(self._fields(), split=self.arguments.split)
        if self.arguments.wait:
            if len(records) == 1 and records[0].is_direct and records[0].state != State.QUEUED:
                self.ask(m.Verify(records[0].id), Supervisor)  # the work is done already
            records = self._await_outcomes(records)
        if len(records) > 1 or self.arguments.split or "orders" in self._file:
            self.print.dispatched(records, tr(self.settings.voice.title))
        else:
            self.print.supervisor(records[0], tr(self.settings.voice.title))
        return int(self.arguments.wait and not _have_succeeded(records))

    def run_window(self) -> None:
        self.print.supervisor(self._send(self._fields(), plain_window=True)[0])

    def run_ask(self) -> int:
        records = self._await_outcomes(self._send({"mode": "consult"} | self._fields()))
        if len(records) > 1:
            self._print_comparison(records)
        elif records[0].is_answered:
            self.print.value(published(records[0], self.print.zone), records[0].claim)
        else:
            self.print.supervisor(records[0])
        return int(not _have_succeeded(records))

    def run_compare(self) -> None:
        record = self.ask(m.Show(self.arguments.id), Supervisor)
        self._print_comparison(self._asked_with(record))

    def run_follow_up(self) -> int:
        record = self.client.call(m.FollowUp(self.arguments.id, self.arguments.text), Supervisor)
        if sys.stderr.isatty():
            warn("waiting for their answers…")
        records = [self.ask(m.AwaitOutcome(one.id), Supervisor) for one in self._asked_with(record)]
        self._print_comparison(records)
        return int(not _have_succeeded(records))

    def run_plan(self) -> int:
        fields = self._fields()
        if self.arguments.second_opinion:
            warn("asking a cheap agent for a split…")
            fields["split"] = self.client.call(m.AskForSplit(self.folder, fields), str)
        preview = self._preview(fields, "exact", split=not {"orders", "order"} & fields.keys())
        title, orders = preview.settings.voice.title, [] if preview.is_greeting else preview.orders
        if self.arguments.toml and not preview.problems:
            print(telling.order_file(orders))
        else:
            text = telling.plan(orders, title) if orders else f"{title}: {preview.settings.voice.greeting}"
            problems = [] if preview.is_greeting else preview.problems
            self.print.value({"orders": [*map(telling.plan_fields, orders)], "problems": problems}, text)
        if preview.problems and not preview.is_greeting:
            raise BadInput(*preview.problems)
        return 0

    def run_goal_lint(self) -> int:
        preview = self._preview(self._fields(), "full")
        contracts = [planned.contract for planned in preview.orders]
        self.print.value(
            contracts if contracts[1:] else contracts[0], "\n\n".join(map(telling.contract, contracts))
        )
        # A goal can be weighed with no agent installed, and outside git.
        if problems := [
            one
            for one in preview.problems
            if one.field.rpartition(" ")[2] not in ("route", "workspace", "strict_goal")
        ]:
            raise BadInput(*problems)
        return max(_LINT_CODES[contract.grade] for contract in contracts)

    def run_suggest(self) -> None:
        preview = self._preview(self._fields(), "full")
        if problems := [one for one in preview.problems if one.field != "workspace"]:
            raise BadInput(*problems)
        suggestions = [telling.suggestion_fields(planned, preview.routes) for planned in preview.orders]
        text = "\n\n".join(map(telling.suggestion, preview.orders))
        self.print.value(suggestions if suggestions[1:] else suggestions[0], text)

    def run_queue(self) -> None:
        from switchboard_tui.core.dispatcher.turns import in_queue

        if self.arguments.id:
            self.client.call(m.Move(self.arguments.id, self.arguments.to), Supervisor)
        self.print.supervisors(in_queue(self.ask(m.List(), list[Supervisor])), "Nothing is queued.")

    def run_crew(self) -> None:
        posts = self.ask(m.Crew(), list[m.Post])
        rows = [
            f"{post.name:<10} {', '.join(post.busy_with) or ('next' if post.is_next else 'free'):<8} {post.agent or 'any agent':<10} {post.speciality}"
            for post in posts
        ]
        self.print.value(posts, "\n".join(map(str.rstrip, rows)))

    def run_resend(self) -> None:
        given = self.arguments
        record = self.client.call(m.Resend(given.id, given.route, given.member), Supervisor)
        self.print.supervisor(record, tr(self.settings.voice.title))

    @cached_property
    def _file(self) -> dict[str, Any]:
        path = getattr(self.arguments, "file", None)
        return read_toml(Path(path)) if path else {}

    def _fields(self) -> dict[str, Any]:
        """Flags override the file, and each order in it."""
        given, fields = vars(self.arguments), self._model | self._file
        flags = {name: given[name] for name in Order.__struct_fields__ if given.get(name) is not None}
        for name in ("orders", "order"):
            if isinstance(tables := fields.get(name), list):
                overridden = flags.keys() - LISTS  # which add to each order's own
                fields[name] = [
                    {k: v for k, v in one.items() if k not in overridden} if isinstance(one, dict) else one
                    for one in tables
                ]
        for name in LISTS & self._model.keys() & flags.keys():  # so that a flag drops none of its red lines
            flags[name] = [*as_typed(self._model[name]).splitlines(), *flags[name]]
        if given.get("template"):
            words = str(flags.get("target", self._file.get("target", "")))
            flags["target"] = from_template(self._model, words)["target"]
            if is_unfilled(self._model, flags["target"]):
                raise BadInput("target: the template has a {target} to fill. Give your words for it.")
        return fields | flags

    @cached_property
    def _model(self) -> dict[str, Any]:
        """The template or the earlier order that this one begins from."""
        given = vars(self.arguments)
        if given.get("template") and given.get("like"):
            raise BadInput("--template and --like each give a whole order. Choose one.")
        if name := given.get("like"):
            return dict(self.ask(m.Show(name), Supervisor).fields_to_repeat)
        if name := given.get("template"):
            if name not in (known := load_settings(self.home).templates):
                fix = (
                    suggestion(name, [*known])
                    if known
                    else f"Add [templates.{name}] to {self.home.config_file}."
                )
                raise BadInput(f"--template: no template is called {name}. {fix}")
            return known[name]
        return {}

    def _send(self, fields: dict[str, Any], **options: Any) -> list[Supervisor]:
        confirmed = self.arguments.confirm_bypass
        request = m.Dispatch(self.folder, fields, is_person=is_person(), confirm_bypass=confirmed, **options)
        return self.client.call(self._with_files(request), list[Supervisor])

    def _with_files(self, request: m.Dispatch | m.Plan) -> m.Request:
        if not self.arguments.host:
            return request
        from switchboard_tui.protocol.attachments import with_uploads

        return with_uploads(request, current_folder(), os.environ)

    def _preview(
        self, fields: dict[str, Any], depth: Literal["full", "exact"], *, split: bool = False
    ) -> m.Preview:
        request = m.Plan(self.folder, fields, split, is_person=is_person(), depth=depth)
        preview = self.ask(self._with_files(request), m.Preview)
        if not preview.orders:
            raise BadInput(*preview.problems)
        return preview

    def _asked_with(self, record: Supervisor) -> list[Supervisor]:
        if not (record.assignment.group and record.assignment.is_request):
            raise Refused(
                f"{record.id} was not asked together with others. See `switchboard report {record.id}`."
            )
        return [self.ask(m.Show(name), Supervisor) for name in record.assignment.group]

    def _print_comparison(self, records: list[Supervisor]) -> None:
        from switchboard_tui.core.dispatcher.consensus import compare_records
        from switchboard_tui.room.panes.answers import side_by_side

        fields = to_builtins(compare_records(records)) | {
            "supervisors": [published(one, self.print.zone) for one in records]
        }
        follow_up = f"`switchboard follow-up {records[0].id}`"
        self.print.value(fields, side_by_side(records, shutil.get_terminal_size().columns, follow_up))


def _have_succeeded(records: list[Supervisor]) -> bool:
    good = {record.id for record in records if record.has_succeeded and record.state != State.FAILED}
    return all(
        record.id in good
        or record.assignment.replaced_by in good
        or (record.assignment.is_race and good & {*record.assignment.group})
        for record in records
    )
