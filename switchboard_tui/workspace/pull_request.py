"""Pushes an order's branch and opens its pull request with GitHub's `gh`."""

from __future__ import annotations

import re
import shutil
import subprocess

from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import one_line
from switchboard_tui.workspace.git import Git

_PATIENCE = 120


def find_remote(project: Git, onto: str) -> str:
    if not shutil.which("gh", path=project.environment.get("PATH")):
        raise Refused(tr("A pull request needs GitHub's `gh`, which is not on PATH. Install it, or land here."))
    remotes = project.run("remote").split()
    choices = [project.ask("config", f"branch.{onto}.remote"), "origin", *remotes]
    if remote := next((name for name in choices if name in remotes), None):
        return remote
    raise Refused(tr("A pull request needs a remote, and this repository has none. Add one, or land here."))


def open_pull_request(project: Git, commit: str, branch: str, onto: str, title: str, body: str) -> str:
    """Returns its address, also when it is open already."""
    project.run("push", "--quiet", find_remote(project, onto), f"{commit}:refs/heads/{branch}")
    command = ["gh", "pr", "create", f"--base={onto}", f"--head={branch}", f"--title={title}", "--body-file=-"]
    try:
        done = subprocess.run(
            command,
            cwd=project.folder,
            env=project.environment,
            input=body.encode(),
            capture_output=True,
            timeout=_PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise Refused(
            tr(
                "{branch} is pushed, but gh gave no answer in {patience} s. Try again.",
                branch=branch,
                patience=_PATIENCE,
            )
        ) from None
    said = (done.stdout + done.stderr).decode(errors="replace")
    if address := re.search(r"https?://\S+/pull/\d+", said):
        return address[0]
    raise Refused(
        tr("{branch} is pushed, but gh opened no pull request: {said}", branch=branch, said=one_line(said, 600))
    )
