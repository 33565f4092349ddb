"""Files that go with an order. They are copied at dispatch, since a screenshot may be gone by its turn. Every call blocks."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

from switchboard_tui.broker.dispatch.survey import Survey
from switchboard_tui.core.errors import Problem
from switchboard_tui.core.prompt import attached_paths
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol.attachments import MOST_FILES, excess, files_on, no_file, uncopied
from switchboard_tui.protocol.messages import Orders


def find(lines: tuple[str, ...], request: Orders, survey: Survey) -> tuple[tuple[str, ...], list[Problem]]:
    """Whole paths. A client elsewhere means its own files, or our copies for an order that it repeats."""
    folder, uploads = survey.project.root if request.from_form else request.folder, request.uploads
    found, problems = list[tuple[str, int]](), []
    for line in lines[: MOST_FILES + 1]:
        if uploads and line in uploads:
            found.append((line, len(uploads[line])))
            continue
        paths = files_on(line, folder, survey.git.environment)
        if paths and (uploads is None or all(one.parent.parent == survey.home.attachments for one in paths)):
            found += [(str(path), path.stat().st_size) for path in paths]
        else:
            problems.append(no_file(line))
    return tuple(name for name, _ in found), problems + excess([size for _, size in found])


def keep(path: str, request: Orders, shelf: Path) -> str:
    try:
        data = request.uploads[path] if request.uploads and path in request.uploads else Path(path).read_bytes()
        copy = shelf / hashlib.sha256(data).hexdigest()[:16] / Path(path).name
        if not (copy.exists() and copy.stat().st_size == len(data)):
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(data)
    except OSError as error:
        raise uncopied(error) from None
    return str(copy)


def put_in_workspace(record: Supervisor) -> None:
    for kept, name in zip(record.order.attachments, attached_paths(record), strict=True):
        (copy := Path(record.workspace.path, name)).parent.mkdir(exist_ok=True)
        shutil.copyfile(kept, copy)
