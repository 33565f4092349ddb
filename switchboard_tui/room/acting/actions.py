"""Every action in the room. The keys, the footer, the palette, the help and docs/keys.md all come from here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from switchboard_tui.core.dispatcher.turns import why_not_hand_off, why_not_resend
from switchboard_tui.core.language import phrase, tr
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.room.acting import needs

Scope = Literal["room", "diff", "events", "form", "bar", "terminal"]
SCOPE_TITLES: dict[Scope, str] = {
    "room": phrase("In the room"),
    "diff": phrase("In the diff, where the room's other keys work too"),
    "events": phrase("In the events, where the room's other keys work too"),
    "form": phrase("In the order form"),
    "bar": phrase("In a message or a filter"),
    "terminal": phrase("In an agent's terminal, where every other key goes to the agent"),
}
SCOPE_WORDS: dict[Scope, str] = {
    "room": "",
    "diff": phrase("Diff: "),
    "events": phrase("Events: "),
    "form": phrase("Form: "),
    "bar": phrase("Message: "),
    "terminal": phrase("Terminal: "),
}
Needs = Callable[[Supervisor], str | None]


class Action(NamedTuple):
    name: str
    scope: Scope
    keys: str
    label: str
    help: str
    condition: Needs | None = None  # for an action on the selected supervisor: why it cannot be done now
    in_footer: bool = False

    def why_not(self, selected: Supervisor | None) -> str | None:
        if self.condition is None:
            return None
        return self.condition(selected) if selected else tr("No supervisor is selected.")


ACTIONS = (
    Action("new", "room", "n", "New", "Write a dispatch order", in_footer=True),
    Action(
        "inbox", "room", "i", "Inbox", "Show only what needs you, oldest first; again, show all", in_footer=True
    ),
    Action(
        "approve",
        "room",
        "y",
        "Allow",
        "Allow it once, approve the plan, or allow the crossed line",
        needs.answerable,
    ),
    Action("always", "room", "Y", "Always", "Allow it from now on, for this order", needs.grantable),
    Action(
        "always_here",
        "room",
        "P",
        "Always in project",
        "Allow it from now on, in this project",
        needs.grantable,
    ),
    Action(
        "deny",
        "room",
        "N",
        "Deny",
        "Deny it, revert the crossed line, or set findings aside",
        needs.deniable,
    ),
    Action(
        "option",
        "room",
        "1,2,3,4,5,6,7,8,9",
        "Option",
        "Choose that option of its question or dialog",
        needs.choosable,
    ),
    Action("reply", "room", "R", "Reply", "Answer its question in words", needs.repliable),
    Action("begin_from", "room", "b", "Begin from", "Begin an order from a template or an earlier order"),
    Action("window", "room", "w", "Window", "Open an agent with no order, just to talk to it"),
    Action(
        "type", "room", "enter", "Type", "Type into the terminal; a closed one is resumed", needs.anything, True
    ),
    Action("attach", "room", "a", "Attach", "Use the terminal raw and full screen", needs.live, True),
    Action(
        "message",
        "room",
        "m",
        "Message",
        "Send a message, which waits until the agent is ready",
        needs.anything,
        True,
    ),
    Action("correct", "room", "C", "Correct", "Interrupt its turn with a correction", needs.anything),
    Action(
        "rewrite",
        "room",
        "e",
        "Rewrite",
        "Copy its order into the form, to change it or its agent",
        needs.rewritable,
    ),
    Action(
        "diff",
        "room",
        "d",
        "Diff",
        "Read its answer, or what it changed, and comment on that",
        needs.anything,
        True,
    ),
    Action("verify", "room", "v", "Verify", "Run the checks now", needs.anything, True),
    Action("accept", "room", "A", "Accept", "Sign off on what no command can check", needs.acceptable, True),
    Action("cancel", "room", "X", "Cancel", "Stop its checks or its landing", needs.cancellable, True),
    Action(
        "repair",
        "room",
        "f",
        "Repair",
        "Send back failed checks, findings or a held landing",
        needs.repairable,
        True,
    ),
    Action(
        "review", "room", "V", "Review", "Ask another vendor's agent for a read-only review", needs.rewritable
    ),
    Action(
        "land", "room", "L", "Land", "Merge it, check the result, then move the branch", needs.landable, True
    ),
    Action("land_squash", "room", "S", "Squash", "Land it as one commit", needs.landable),
    Action("land_merge", "room", "M", "Merge", "Land it with a merge commit", needs.landable),
    Action(
        "pull_request", "room", "O", "Pull request", "Push its branch and open a pull request", needs.landable
    ),
    Action("clean", "room", "Z", "Clean", "Remove the workspaces whose work is safe elsewhere"),
    Action(
        "close",
        "room",
        "c",
        "Close",
        "Collect the result and archive; again, take it off the list",
        needs.anything,
        True,
    ),
    Action("stop", "room", "x", "Stop", "Save the work and end it now", needs.live, True),
    Action(
        "resume", "room", "r", "Resume", "Resume its conversation, or start it if queued", needs.resumable, True
    ),
    Action("resume_all", "room", "ctrl+r", "Resume all", "Resume all that a restart of the machine cut off"),
    Action(
        "resend", "room", "o", "Resend", "Send a failed order to another agent or member", why_not_resend, True
    ),
    Action(
        "handoff",
        "room",
        "h",
        "Hand off",
        "Move its task to the next agent, in the same workspace",
        why_not_hand_off,
    ),
    Action(
        "handoff_to", "room", "H", "Hand off to", "Choose the agent that takes its task over", why_not_hand_off
    ),
    Action("adopt", "room", "U", "Adopt", "Take up a conversation that was begun outside Switchboard"),
    Action("sooner", "room", "+,=", "Sooner", "Move it up in the queue", needs.queued, True),
    Action("later", "room", "-", "Later", "Move it down in the queue", needs.queued, True),
    Action(
        "follow_up",
        "room",
        "F",
        "Follow up",
        "Send agents that were asked together their differences",
        needs.asked_together,
        True,
    ),
    Action("shell", "room", "!", "Shell", "Open a shell in its workspace", needs.with_workspace),
    Action("editor", "room", "ctrl+e", "Editor", "Open your editor in its workspace", needs.with_workspace),
    Action(
        "zoom",
        "room",
        "z",
        "Zoom",
        "Zoom its terminal, diff or report, and back",
        needs.anything,
    ),
    Action("zoom_list", "room", "l", "List", "Let the list fill the room"),
    Action("wall", "room", "W", "Wall", "Show several live terminals at once", in_footer=True),
    Action("timeline", "room", "t", "Timeline", "Show where each supervisor's time went"),
    Action("events", "room", "E", "Events", "Let the events fill the room, to read and filter them"),
    Action("spending", "room", "$", "Spending", "Show tokens, costs and quotas"),
    Action("digest", "room", "u", "Catch up", "Show what happened while you were away"),
    Action("projects", "room", "p", "Projects", "Show every project; again, only this one"),
    Action("down", "room", "down,j", "Down", "Select the next supervisor"),
    Action("up", "room", "up,k", "Up", "Select the previous supervisor"),
    Action(
        "next_tab",
        "room",
        "right,tab",
        "Tabs",
        "Show the next tab: terminal, diff, report, order",
        needs.anything,
        True,
    ),
    Action("previous_tab", "room", "left,shift+tab", "Previous tab", "Show the previous tab", needs.anything),
    Action("page_up", "room", "pageup", "Page up", "Scroll the tab up"),
    Action("page_down", "room", "pagedown", "Page down", "Scroll the tab down"),
    Action("older_events", "room", "[", "Older events", "Scroll the events up"),
    Action("newer_events", "room", "]", "Newer events", "Scroll the events down"),
    Action("back", "room", "escape", "Back", "Go back to the list, and clear the filter"),
    Action("filter", "room", "/", "Filter", "Filter the list, and search the archive"),
    Action("theme", "room", "T", "Theme", "Switch to the next theme"),
    Action("demo", "room", "D", "Demo", "Leave for the demo, which needs no agent and no account"),
    Action("palette", "room", "ctrl+p", "Palette", "Search all actions; a right click opens it too"),
    Action("help", "room", "?", "Help", "List the keys", in_footer=True),
    Action("quit", "room", "q,ctrl+c", "Quit", "Quit the room; the agents go on", in_footer=True),
    Action(
        "comment",
        "diff",
        "enter",
        "Comment",
        "Comment on this line; an empty comment removes it",
        needs.anything,
        True,
    ),
    Action(
        "send_comments", "diff", "s", "Send comments", "Send all comments as one message", needs.commented, True
    ),
    Action("next_line", "diff", "down,j", "Down", "Go to the next line"),
    Action("previous_line", "diff", "up,k", "Up", "Go to the previous line"),
    Action("next_file", "diff", "J,shift+down", "Next file", "Go to the next file", in_footer=True),
    Action("previous_file", "diff", "K,shift+up", "Previous file", "Go to the previous file", in_footer=True),
    Action("first_line", "diff", "home,g", "Top", "Go to the top"),
    Action("last_line", "diff", "end,G", "End", "Go to the end"),
    Action("leave_diff", "diff", "escape", "Back", "Go back to the list", in_footer=True),
    Action(
        "filter_events",
        "events",
        "/",
        "Filter",
        "Keep those of some supervisors or kinds, or with some words",
        in_footer=True,
    ),
    Action(
        "own_events",
        "events",
        "s",
        "Selected only",
        "Keep those of the selected supervisor; again, all",
        in_footer=True,
    ),
    Action(
        "hold_events", "events", "space", "Hold or follow", "Hold still, or follow new events", in_footer=True
    ),
    Action("older_event", "events", "up,k", "Up", "Go back one event"),
    Action("newer_event", "events", "down,j", "Down", "Go on one event"),
    Action("events_page_up", "events", "pageup", "Page up", "Scroll the events up"),
    Action("events_page_down", "events", "pagedown", "Page down", "Scroll the events down"),
    Action("first_event", "events", "home,g", "Top", "Go to the oldest"),
    Action("last_event", "events", "end,G", "End", "Go to the newest, and follow"),
    Action("leave_events", "events", "escape", "Back", "Go back to the list", in_footer=True),
    Action("dispatch", "form", "ctrl+s", "Dispatch", "Dispatch the order", in_footer=True),
    Action("next_field", "form", "tab", "Next field", "Go to the next field", in_footer=True),
    Action("previous_field", "form", "shift+tab", "Previous field", "Go to the previous field"),
    Action(
        "choose",
        "form",
        "ctrl+n",
        "Next choice",
        "Put the field's next choice in it, or complete a path",
        in_footer=True,
    ),
    Action("more", "form", "ctrl+o", "More fields", "Unfold or fold the other fields", in_footer=True),
    Action(
        "plan", "form", "ctrl+p", "Plan", "Show the plan, with each prompt and command line", in_footer=True
    ),
    Action("split", "form", "ctrl+g", "Split", "Split it into orders that you can edit; again, do not"),
    Action(
        "ask_for_split", "form", "ctrl+l", "Ask for a split", "Ask a cheap agent for a better split and grades"
    ),
    Action("pattern", "form", "ctrl+f", "Pattern", "Use the next pattern that fits"),
    Action("enforce", "form", "ctrl+t", "Enforce", "Add the enforceable form of each red line in prose"),
    Action("carry", "form", "ctrl+r", "Carry", "Bring your uncommitted changes along, or leave them"),
    Action("edit_field", "form", "f2,alt+e", "Editor", "Write this field in your $EDITOR", in_footer=True),
    Action("leave_form", "form", "escape", "Back", "Go back to the list; the draft is kept", in_footer=True),
    Action("submit", "bar", "enter", "Send", "Send it, or keep the filter", in_footer=True),
    Action("edit_message", "bar", "f2,alt+e", "Editor", "Write it in your $EDITOR", in_footer=True),
    Action("new_line", "bar", "shift+enter,alt+enter,ctrl+j", "New line", "Begin a new line", in_footer=True),
    Action(
        "leave_bar", "bar", "escape", "Back", "Go back to the list; an unsent message is kept", in_footer=True
    ),
    Action(
        "leave",
        "terminal",
        "ctrl+q,ctrl+]",
        "Leave",
        "Leave the terminal, in the pane or attached",
        in_footer=True,
    ),
    Action("history_up", "terminal", "shift+pageup", "Scroll up", "Scroll up", in_footer=True),
    Action("history_down", "terminal", "shift+pagedown", "Scroll down", "Scroll down"),
)
