"""Takes up an edit of the config or a theme while the room is open."""

from __future__ import annotations

from typing import TYPE_CHECKING

from switchboard_tui.config import load_settings
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import listed
from switchboard_tui.room.acting.keymap import Keymap
from switchboard_tui.room.palette import Palette

if TYPE_CHECKING:
    from switchboard_tui.room.app import Room


def reload_settings(room: Room) -> None:
    """All of an edit counts, or none of it."""
    try:
        settings = load_settings(room.home)
        theme = room.palette.name if settings.theme == room.settings.theme else settings.theme
        keymap, palette = Keymap(settings.keys), Palette(theme, room.home)
    except Refused as error:
        room.settings_fault = " ".join(map(str, error.problems[:3]))
        return
    old, room.settings, room.keymap, room.settings_fault = room.settings, settings, keymap, ""
    room.use_palette(palette)
    for host in room.link.use(settings.machines):
        room.board.forget(host, events_too=True)
        room.board.arrange()
    if keyless := [name for name, keys in keymap.keys.items() if not keys and settings.keys != old.keys]:
        room.say(
            tr(
                "Your [keys] leave {names} without a key. The palette still offers it.",
                names=listed(keyless),
            )
        )
    if settings.language != old.language:
        room.say(tr("The room speaks the new language once you open it again."))
    if settings != old and (form := room.built_form):
        form.show_host()
        form.ask_broker()
