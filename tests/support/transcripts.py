"""Outside conversations in the products' own forms. tests/agents checks the readers on the real thing."""

import json
import os
import re


def claude(world, turns, *, folder=None, name="aaaa-1111", at=None):
    """`turns` are (role, content)."""
    folder = str(folder or world.project)
    rows = ({"type": role, "cwd": folder, "message": {"role": role, "content": said}} for role, said in turns)
    return _store(world, f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', folder)}/{name}.jsonl", rows, at)


def codex(world, turns, *, folder=None, name="bbbb-2222", at=None):
    kinds = {"user": "UserMessage", "assistant": "AgentMessage"}
    rows = [{"type": "session_meta", "payload": {"id": name, "cwd": str(folder or world.project)}}]
    rows += [
        {"payload": {"type": "item_completed", "item": {"type": kinds[role], "content": [{"text": said}]}}}
        for role, said in turns
    ]
    return _store(world, f".codex/sessions/2027/01/02/rollout-{name}.jsonl", rows, at)


def ordinary(turns):
    yield "user", "Add a coupon field to the cart"
    for number in range(turns):
        call = {
            "type": "tool_use",
            "id": f"t{number}",
            "name": "Bash",
            "input": {"command": f"pytest -k n{number}"},
        }
        yield "assistant", [{"type": "text", "text": f"I added case {number}. The rest is still to do."}, call]
        yield (
            "user",
            [{"type": "tool_result", "tool_use_id": f"t{number}", "content": "a line of output\n" * 250}],
        )


def _store(world, name, rows, at):
    path = world.root / "home" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    if at:
        os.utime(path, (at, at))
    return path
