"""Where Switchboard keeps its files."""

from __future__ import annotations

import os
import zlib
from pathlib import Path

MAX_SOCKET_FOLDER_BYTES = 85  # a whole socket path gets 104 bytes on macOS


class Home:
    def __init__(self, config: Path, state: Path) -> None:
        self.config = config
        self.state = state
        self.config_file = config / "config.toml"
        self.themes = config / "themes"
        self.database = state / "switchboard.db"
        self.workspaces = state / "workspaces"
        self.packets = state / "packets"
        self.contexts = state / "contexts"
        self.attachments = state / "attachments"
        self.trials = state / "trials"
        self.supervisors = state / "supervisors"
        self.log = state / "broker.log"
        encoded = os.fsencode(state)
        if len(encoded) <= MAX_SOCKET_FOLDER_BYTES:
            self.sockets = state
        else:  # not TMPDIR, which differs between the shells that must meet here
            self.sockets = Path(f"/tmp/switchboard-{os.getuid()}-{zlib.crc32(encoded):08x}")
        self.broker_socket = self.sockets / "broker.sock"
        self.keeper_socket = self.sockets / "keeper.sock"

    @classmethod
    def find(cls) -> Home:
        if chosen := os.environ.get("SWITCHBOARD_HOME"):
            folder = Path(chosen).expanduser().resolve()
            return cls(folder, folder)
        import platformdirs

        return cls(
            platformdirs.user_config_path("switchboard"), platformdirs.user_data_path("switchboard").resolve()
        )

    def create(self) -> None:
        """Make the folders, for this user alone: whoever can reach the socket can run programs."""
        for folder in (self.state, self.sockets):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.sockets.lstat().st_uid != os.getuid():
            raise PermissionError(f"{self.sockets} belongs to another user")
        # The person may have made the state folder themselves, and open to others.
        for folder in (
            self.workspaces,
            self.packets,
            self.contexts,
            self.attachments,
            self.trials,
            self.supervisors,
        ):
            folder.mkdir(mode=0o700, exist_ok=True)
            folder.chmod(0o700)
        for file in (self.log, self.lock("broker"), self.lock("keeper")):
            file.touch(0o600)
            file.chmod(0o600)

    def lock(self, daemon: str) -> Path:
        return self.state / f"{daemon}.lock"

    def used_numbers(self) -> list[int]:
        """Of the supervisors with files here, which a new store must not hand out again."""
        return [int(name[1:]) for name in os.listdir(self.supervisors) if name[1:].isdecimal()]

    def supervisor_folder(self, supervisor_id: str) -> Path:
        return self.supervisors / supervisor_id
