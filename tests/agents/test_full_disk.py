"""A disk that is really full. It stands here because this suite may mount one."""

import subprocess
from pathlib import Path
from shutil import which

import pytest

from switchboard_tui.protocol import messages as m

pytestmark = pytest.mark.agents
MOUNT, UNMOUNT = which("mount"), which("umount")


def test_checks_wait_for_space_and_spend_no_repair(world):
    world.home.create()
    subprocess.run([MOUNT, "-t", "tmpfs", "-o", "size=4m", "scratch", world.home.workspaces], check=True)
    try:
        world.agent('write("x"); say("written"); gate("go")')
        record = world.dispatch(acceptance=["VERIFY: head -c 100000 /dev/zero > out && rm out"], baseline=False)
        world.viewer(record, typing=False).expect("written")
        filler = Path(world.home.workspaces, "filler")
        with pytest.raises(OSError, match="No space left"):
            filler.write_bytes(bytes(5_000_000))
        world.release("go")
        world.until(record, lambda now: "the disk is full" in now.activity)
        filler.unlink()
        done = world.call(m.AwaitOutcome(record.id))
        assert (done.verdict, done.repair_rounds, len(world.events(record, "verdict"))) == ("PASS", 0, 1)
        world.wait(record, "closed")
    finally:
        subprocess.run([UNMOUNT, "--lazy", world.home.workspaces], check=True)
