"""What the form says under its fields, from the broker's reading of them."""

from __future__ import annotations

from switchboard_tui.core.dispatcher.advice import Planned
from switchboard_tui.core.dispatcher.assignment import UNCHECKED, UNVOUCHED
from switchboard_tui.core.language import spellings, tr
from switchboard_tui.core.order import Order, as_typed, label_of
from switchboard_tui.core.red_lines import enforceable_form, rules_of, worded
from switchboard_tui.core.tables import fields_of
from switchboard_tui.core.text import counted, one_line, padded
from switchboard_tui.protocol.messages import Preview
from switchboard_tui.room.acting.keymap import Keymap

Line = tuple[str, str]
"""Text and its style."""

_HOLD_STYLES = {"blocked": "$success", "detected": "$warning", "advisory": "$quiet"}
_IN_VIEW = (
    "target",
    "red_lines",
    "route",
    "acceptance",
    "authority",
    "workspace",
    "stall_timeout",
    "grade",
    "tier",
    "model",
)
_MOST_PARTS = 12


class Remarks:
    def __init__(
        self, preview: Preview, values: dict[str, str], keymap: Keymap, *, is_asking: bool = False
    ) -> None:
        self._preview, self._values, self._key, self._is_asking = preview, values, keymap.shown, is_asking
        self._first = preview.orders[0] if preview.orders else None
        self._order = self._first.record.order if self._first else Order()
        self._has_work = "target" in values and not preview.is_greeting
        self._is_split = "split" in values

    def default(self, name: str) -> str:
        """What a field comes to when it is left blank."""
        found = {
            as_typed(getattr(record.order, name)).replace("\n", " · ")
            or (record.profile.model_for(record.order) if name == "model" else "")
            for record in (planned.record for planned in self._preview.orders)
        }
        return (
            tr("as in the split")
            if self._is_split and name == "after"
            else " or ".join(sorted(filter(None, found)))
        )

    def choices(self, name: str) -> list[str]:
        if name not in fields_of(Order):
            return []
        field, settings = fields_of(Order)[name], self._preview.settings
        return {
            "route": [*self._preview.routes, "auto", "direct"] if self._preview.routes else [],
            "member": [*settings.members],
            "grade": [step.label for step in settings.scale.values()],
            "model": [*dict.fromkeys(self._first.record.profile.models.values())] if self._first else [],
        }.get(name, ["no", "yes"] if field.is_switch else [*field.choices])

    def headline(self, *, has_problems: bool) -> str:
        """On the form's frame, where it cannot scroll out of view."""
        if not self._first or self._preview.is_greeting:
            return ""
        if len(group := self._first.record.assignment.group) == len(self._preview.orders):
            how = tr("A race of") if self._first.record.assignment.is_race else tr("A question to")
            return tr("{how} {count} agents", how=how, count=len(group))
        if self._preview.orders[1:]:
            return f"{counted(len(self._preview.orders), 'order')}: " + one_line(
                " ".join(one.record.assignment.grade_label for one in self._preview.orders), 40
            )
        record, assignment = self._first.record, self._first.record.assignment
        who = tr("you") if record.is_direct else assignment.member or tr("queued")
        model = record.profile.model_for(record.order) or ("" if record.is_direct else tr("its own model"))
        goal = tr("needs a fix") if has_problems else tr(self._first.contract.grade.replace("_", " "))
        parts = (
            [tr("Grade {grade_label}", grade_label=assignment.grade_label), who, model, goal]
            if self._has_work
            else [tr("next: {who}", who=who), model]
        )
        return one_line(" · ".join(filter(None, parts)))

    def under(self, name: str, *, has_focus: bool) -> list[Line]:
        orders = self._preview.orders
        lines = [
            (text, "$warning")
            for text in dict.fromkeys(w.message for one in orders for w in one.warnings if w.field == name)
        ]
        if name == "target":
            return lines + self._about_target()
        if name == "split":
            return self._parts(has_focus=has_focus)
        if name == "red_lines":
            return lines + self._holds(every_default=has_focus)
        if name == "acceptance" and name in self._values and not self._is_split:
            order = self._order
            counts = tr(
                "we run {count}, you confirm {confirmations}",
                count=len(order.checks),
                confirmations=len(order.confirmations),
            )
            is_moot = self._first and self._first.record.assignment.is_request and not order.acceptance
            return [*lines, (tr("none is run: the answer is the result") if is_moot else counts, "$quiet")]
        if has_focus and len(choices := self.choices(name)) > 1:
            lines.append((" · ".join(choices[:20]), "$quiet"))
        if name == "route" and has_focus and self._first:
            lines.append((self._first.record.route_reason, "$quiet"))
        return lines

    def summary(self, *, is_active: bool, is_unfolded: bool) -> list[Line]:
        lines = (
            self._assessment(self._first)
            if self._first and self._has_work and is_active and not self._is_split
            else []
        )
        if (count := self._preview.uncommitted) and is_active:
            carry = self._key("carry")
            fate = (
                tr("will be carried along. {carry} leaves them.", carry=carry)
                if self._order.carry
                else tr("will not be in the workspace. {carry} carries them.", carry=carry)
            )
            lines.append(
                (
                    tr("{changes} of yours {fate}", changes=counted(count, "uncommitted change"), fate=fate),
                    "$warning",
                )
            )
        return lines if is_unfolded else [*lines, (self._folded(), "$quiet")]

    def _about_target(self) -> list[Line]:
        title = tr(self._preview.settings.voice.title)
        if self._is_asking:
            return [(tr("{title}: asking a cheap agent for a split…", title=title), "$primary")]
        if self._is_split:
            return [(tr("Only the split below is sent."), "$quiet")]
        if self._preview.split:
            count = sum(not line.startswith(" ") for line in self._preview.split.splitlines())
            return [
                (
                    tr(
                        "{title}: this reads as {count} tasks. {split} splits it.",
                        title=title,
                        count=count,
                        split=self._key("split"),
                    ),
                    "$primary",
                )
            ]
        return []

    def _parts(self, *, has_focus: bool) -> list[Line]:
        lines = []
        for number, planned in enumerate(self._preview.orders[:_MOST_PARTS], 1):
            record, assignment = planned.record, planned.record.assignment
            when = (
                tr("after {pending}", pending=", ".join(str(place + 1) for place in planned.after))
                if planned.after
                else assignment.member or tr("queued")
            )
            how = [tr("read-only")] * assignment.is_request + [tr("plan first")] * record.order.plan_first
            how += [
                tr("risk: {risk}", risk=risk.replace("：", ":").partition(":")[0])
                for risk in assignment.risks
                if risk not in spellings(UNCHECKED) | spellings(UNVOUCHED)
            ][:1]
            facts = [
                assignment.grade_label,
                when,
                record.order.route,
                record.profile.model_for(record.order),
                *how,
            ]
            lines.append(
                (
                    f"{number}. {' · '.join(filter(None, facts))}",
                    "$warning" if record.order.grade in "SA" else "$quiet",
                )
            )
        rest = len(self._preview.orders) - _MOST_PARTS
        lines += [(tr("and {rest} more. {plan} shows all.", rest=rest, plan=self._key("plan")), "$quiet")] * (
            rest > 0
        )
        tips = tr(
            "End a line with [after 1; grade A; member {member}]. {split} unsplits; {ask_for_split} asks an agent.",
            member=next(iter(self._preview.settings.members)),
            split=self._key("split"),
            ask_for_split=self._key("ask_for_split"),
        )
        return lines + [(tips, "$quiet")] * has_focus

    def _assessment(self, planned: Planned) -> list[Line]:
        record, assignment = planned.record, planned.record.assignment
        waits = tr(". It will wait: {activity}", activity=record.activity) if record.activity else ""
        lines = [
            (
                tr(
                    "Grade {grade_label}: {grade_reason}{waits}",
                    grade_label=assignment.grade_label,
                    grade_reason=assignment.grade_reason,
                    waits=waits,
                ),
                "$foreground",
            )
        ]
        lines += [
            (tr("Risk: {risk}", risk=risk), "$warning")
            for risk in assignment.risks
            if risk not in spellings(UNCHECKED) | spellings(UNVOUCHED)
        ]
        lines += [(warning, "$warning") for warning in planned.contract.warnings]
        lines += [(assignment.advice, "$quiet")] if assignment.advice else []
        if card := next((card for card in planned.patterns if card.id == record.order.pattern), None):
            lines.append((f"{card.id}: {tr(card.shape)}", "$primary"))
        elif planned.patterns:
            lines.append(
                (
                    tr(
                        "{pattern} tries a way of working: {names}",
                        pattern=self._key("pattern"),
                        names=", ".join((card.id for card in planned.patterns)),
                    ),
                    "$quiet",
                )
            )
        return lines

    def _holds(self, *, every_default: bool) -> list[Line]:
        """How each line is held on the chosen route."""
        lines, order = [], self._order
        defaults: dict[str, list[str]] = {}
        for rule in rules_of(order, planning=order.plan_first):
            hold = rule.hold(hooked=self._first is not None and self._first.record.profile.has_hooks)
            if rule.kind == "default":
                defaults.setdefault(hold, []).append(rule.items[0])
            elif rule.line in order.red_lines or not self._is_split:
                lines.append((f"{padded(tr(hold), 9)} {worded(rule.line)}", _HOLD_STYLES[hold]))
                if (offer := enforceable_form(rule.line)) and offer not in order.red_lines:
                    lines.append(
                        (tr("{enforce} adds {offer}", enforce=self._key("enforce"), offer=offer), "$primary")
                    )
        lines += [
            (tr("{hold} default: {names}", hold=padded(tr(hold), 9), names=", ".join(names)), "$quiet")
            for hold, names in defaults.items()
        ]
        return lines + [(tr("The field Lift drops a default."), "$quiet")] * (every_default and bool(defaults))

    def _folded(self) -> str:
        """The folded fields that matter, and any that differ from the usual, so that none acts unseen."""
        order, usual = self._order, Order()
        unusual = [
            name
            for name in fields_of(Order)
            if name not in _IN_VIEW and getattr(order, name) != getattr(usual, name)
        ]
        parts = [
            f"{label_of(name).lower()} {self.default(name)}"
            for name in unusual
            if name in self._values or not self._is_split
        ]
        return " · ".join(
            [
                tr(self.default("authority")),
                tr(order.workspace),
                tr("stall after {stall_timeout} s", stall_timeout=order.stall_timeout),
                *parts,
            ]
        )
