"""Installed outside the checkout, the program does the main job."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import world as world_module
from support.console import TAB, ctrl

CHECKOUT = Path(__file__).parent.parent


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_program_does_the_main_job(cold_world, monkeypatch, source):
    world = cold_world
    copy, venv = world.root / "source", world.root / "venv"
    for name in ("switchboard_tui", "themes"):
        shutil.copytree(
            CHECKOUT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, copy)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Release"]):
        world.git(*command, cwd=copy)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # The libraries are borrowed, so that this needs no network. The checkout is not among them.
    (next(venv.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    target = f"git+file://{copy}"
    if source == "wheel":  # by way of the sdist
        subprocess.run([sys.executable, "-m", "build", "--no-isolation", copy], check=True, capture_output=True)
        target = next(copy.glob("dist/*.whl"))
    install = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
    ]
    subprocess.run([venv / "bin/python", *install, target], check=True)
    shutil.rmtree(copy)
    monkeypatch.setattr(world_module, "PROGRAM", str(venv / "bin/switchboard"))

    world.configure(theme="light")
    world.agent('write("fix.txt")')
    room = world.room()
    room.send("n", "Fix it", TAB * 3, "VERIFY: test -f fix.txt", ctrl("s"))
    room.expect("✓ PASS", "c Dismiss")
