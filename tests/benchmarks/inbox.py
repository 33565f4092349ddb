"""Opening and answering the inbox, with a few agents asking and with a hundred."""

from statistics import median

from benchmarks.archive import commands, key_time
from benchmarks.figures import Figure
from benchmarks.sampling import SIZE, interleave, pause

_ASKER = (
    'say("Go on? [y/N] ", ""); report("blocked", "permission", "Go on?"); input(); report("working"); forever()'
)
_ANSWERS = 5


def measure(world):
    def opening():
        seconds = key_time(room, "i", lambda text: "Inbox" in text.splitlines()[1])
        room.send("i")
        room.expect("Supervisors")
        return seconds

    def answering():
        nonlocal asking
        asking -= 1
        pause(room, 1)  # a request that has only just come up takes no answer
        return key_time(room, "y", lambda text: f" {asking} need" in text.splitlines()[0])

    world.configure(max_parallel=200)
    world.agent(_ASKER, interactive=True)
    room, asking = world.room(size=SIZE), 0
    for wanted in (6, 100):
        for record in [world.dispatch(f"Task {number}") for number in range(wanted - asking)]:
            world.until(record, lambda latest: latest.attention)
        asking, size = wanted, f"{wanted} asking"
        room.expect(f"{asking} need you")
        yield from commands(world, size, "inbox")
        yield Figure(f"Opening the inbox, {size}", median(*interleave(15, opening)))
        room.send("i")
        yield Figure(f"An answer, until it is counted, {size}", median(answering() for _ in range(_ANSWERS)))
        room.send("i")
