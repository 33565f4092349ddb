"""What an order is read against: the settings, the agents and the repository. Each fact is looked up once."""

from __future__ import annotations

import re
from functools import cache, cached_property
from glob import iglob
from pathlib import Path

from switchboard_tui.agents import catalog
from switchboard_tui.config import load_project_settings, load_settings
from switchboard_tui.core.dispatcher.routing import Situation
from switchboard_tui.core.settings import Settings
from switchboard_tui.home import Home
from switchboard_tui.relay.shelf import Shelf
from switchboard_tui.workspace import worktree
from switchboard_tui.workspace.git import Git
from switchboard_tui.workspace.project import find_project, resolve_base, uncommitted_names
from switchboard_tui.workspace.saving import checkout_commit
from switchboard_tui.workspace.test_command import find_checks


class Survey:
    """Making one blocks, and so does the first use of each fact."""

    def __init__(self, home: Home, git: Git, settings: Settings | None = None) -> None:
        """A room gives the last good `settings`, since it shows any fault in the file itself."""
        self.home = home
        self.project = find_project(git)
        self.git = git.at(self.project.root)
        self.settings = settings or load_settings(home)
        self.project_settings = load_project_settings(self.git.folder)
        self.known = catalog.profiles(self.settings)
        self.installed = catalog.installed(self.known, git.environment, self.project.root)
        self.checks = find_checks(Path(self.project.root), git.environment.get("PATH"))
        self.commit_of = cache(lambda base: resolve_base(self.git, self.project, base))
        self.find_packet = cache(Shelf(home, self.project.root, git.environment).find)
        self.matches_a_file = cache(self._matches_a_file)

    def situation(
        self, variables: frozenset[str] = frozenset(), *, from_form: bool = False, manager: str = ""
    ) -> Situation:
        """`variables` are set for a caller that may be an agent. `manager` is an MCP client's name for itself."""
        words = re.findall("[a-z]+", manager.lower())
        return Situation(
            settings=self.settings,
            known=self.known,
            installed=self.installed,
            caller=next(
                (name for name, profile in self.known.items() if profile.marker in variables or name in words),
                "",
            ),
            project_checks=self.checks,
            offered_check=self.checks[0] if from_form and self.checks else "",
        )

    @cached_property
    def copied(self) -> tuple[str, ...]:
        return worktree.files_to_copy(self.git, self.project_settings.copy) if self.project.in_git else ()

    @cached_property
    def uncommitted(self) -> list[str]:
        return uncommitted_names(self.git, self.copied)

    @cached_property
    def branches(self) -> list[str]:
        return worktree.our_branches(self.git)

    @cached_property
    def carried(self) -> str:
        """The checkout as a commit. This one writes into git's store."""
        return checkout_commit(self.git, self.project.head, self.copied)

    def _matches_a_file(self, patterns: tuple[str, ...]) -> bool:
        git = self.git
        if any(any(iglob(name.lstrip("/"), root_dir=git.folder, include_hidden=True)) for name in patterns):
            return True
        return bool(git.ask("ls-files", "--cached", "--ignored", *(f"--exclude={name}" for name in patterns)))
