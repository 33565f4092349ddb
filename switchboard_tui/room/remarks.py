"""What the form says under its fields, from the broker's reading of them."""

from __future__ import annotations

from switchboard_tui.core.dispatcher.advice import Planned
from switchboard_tui.core.order import Order, as_typed
from switchboard_tui.core.red_lines import enforceable_form, rules_of
from switchboard_tui.core.tables import fields_of
from switchboard_tui.core.text import counted, one_line
from switchboard_tui.protocol.messages import Preview
from switchboard_tui.room.keymap import Keymap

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
            "as in the split"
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
            how = "A race of" if self._first.record.assignment.is_race else "A question to"
            return f"{how} {len(group)} agents"
        if self._preview.orders[1:]:
            return f"{counted(len(self._preview.orders), 'order')}: " + one_line(
                " ".join(one.record.assignment.grade_label for one in self._preview.orders), 40
            )
        record, assignment = self._first.record, self._first.record.assignment
        who = "you" if record.is_direct else assignment.member or "queued"
        model = record.profile.model_for(record.order) or ("" if record.is_direct else "its own model")
        goal = "needs a fix" if has_problems else self._first.contract.grade.replace("_", " ")
        parts = (
            [f"Grade {assignment.grade_label}", who, model, goal] if self._has_work else [f"next: {who}", model]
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
            counts = f"we run {len(order.checks)}, you confirm {len(order.confirmations)}"
            is_moot = self._first and self._first.record.assignment.is_request and not order.acceptance
            return [*lines, ("none is run: the answer is the result" if is_moot else counts, "$quiet")]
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
                f"will be carried along. {carry} leaves them."
                if self._order.carry
                else f"will not be in the workspace. {carry} carries them."
            )
            lines.append((f"{counted(count, 'uncommitted change')} of yours {fate}", "$warning"))
        return lines if is_unfolded else [*lines, (self._folded(), "$quiet")]

    def _about_target(self) -> list[Line]:
        title = self._preview.settings.voice.title
        if self._is_asking:
            return [(f"{title}: asking a cheap agent for a split…", "$primary")]
        if self._is_split:
            return [("Only the split below is sent.", "$quiet")]
        if self._preview.split:
            count = sum(not line.startswith(" ") for line in self._preview.split.splitlines())
            return [(f"{title}: this reads as {count} tasks. {self._key('split')} splits it.", "$primary")]
        return []

    def _parts(self, *, has_focus: bool) -> list[Line]:
        lines = []
        for number, planned in enumerate(self._preview.orders[:_MOST_PARTS], 1):
            record, assignment = planned.record, planned.record.assignment
            when = (
                "after " + ", ".join(str(place + 1) for place in planned.after)
                if planned.after
                else assignment.member or "queued"
            )
            how = ["read-only"] * assignment.is_request + ["plan first"] * record.order.plan_first
            how += [f"risk: {risk.partition(':')[0]}" for risk in assignment.risks if "no check" not in risk][
                :1
            ]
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
        lines += [(f"and {rest} more. {self._key('plan')} shows all.", "$quiet")] * (rest > 0)
        tips = f"End a line with [after 1; grade A; member {[*self._preview.settings.members][-1]}]. {self._key('split')} unsplits; {self._key('ask_for_split')} asks an agent."
        return lines + [(tips, "$quiet")] * has_focus

    def _assessment(self, planned: Planned) -> list[Line]:
        record, assignment = planned.record, planned.record.assignment
        waits = f". It will wait: {record.activity}" if record.activity else ""
        lines = [(f"Grade {assignment.grade_label}: {assignment.grade_reason}{waits}", "$foreground")]
        lines += [(f"Risk: {risk}", "$warning") for risk in assignment.risks if "no check" not in risk]
        lines += [(warning, "$warning") for warning in planned.contract.warnings]
        lines += [(assignment.advice, "$quiet")] if assignment.advice else []
        if card := next((card for card in planned.patterns if card.id == record.order.pattern), None):
            lines.append((f"{card.id}: {card.shape}", "$primary"))
        elif planned.patterns:
            lines.append(
                (
                    f"{self._key('pattern')} tries a way of working: {', '.join(card.id for card in planned.patterns)}",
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
                lines.append((f"{hold:<9} {rule.line}", _HOLD_STYLES[hold]))
                if (offer := enforceable_form(rule.line)) and offer not in order.red_lines:
                    lines.append((f"{self._key('enforce') + ' adds':<9} {offer}", "$primary"))
        lines += [(f"{hold:<9} default: {', '.join(names)}", "$quiet") for hold, names in defaults.items()]
        return lines + [("The field Lift drops a default.", "$quiet")] * (every_default and bool(defaults))

    def _folded(self) -> str:
        """The folded fields that matter, and any that differ from the usual, so that none acts unseen."""
        order, usual = self._order, Order()
        unusual = [
            name
            for name in fields_of(Order)
            if name not in _IN_VIEW and getattr(order, name) != getattr(usual, name)
        ]
        parts = [
            f"{name.replace('_', ' ')} {self.default(name)}"
            for name in unusual
            if name in self._values or not self._is_split
        ]
        return " · ".join(
            [self.default("authority"), order.workspace, f"stall after {order.stall_timeout} s", *parts]
        )
