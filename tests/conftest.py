import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from switchboard_tui.protocol import daemon

from support import nursery
from support.world import World

daemon.launch = nursery.launch

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def world():
    """A scratch HOME, PATH, state folder and project, with a real broker behind them."""
    yield from _scratch_world()


@pytest.fixture
def cold_world(world):
    """In which the program starts the first broker itself."""
    world.starts_warm = False
    return world


@pytest.fixture(scope="module")
def shared_world():
    """For a long table of cases that change nothing but their own workspaces."""
    yield from _scratch_world()


def _scratch_world():
    root = Path(tempfile.mkdtemp(prefix="sb-", dir="/tmp")).resolve()
    made = World(root)
    made.starts_warm = True
    plugins = {name: value for name, value in os.environ.items() if name.startswith("TEXTUAL_SNAPSHOT")}
    with mock.patch.dict(os.environ, made.environment | plugins, clear=True):
        try:
            yield made
        finally:
            log = made.tear_down()
    shutil.rmtree(root, ignore_errors=True)
    assert "Traceback" not in log, log
