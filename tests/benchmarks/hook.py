"""The CPU time that one tool call of Claude Code costs: a hook call before it, and one after."""

import json
import resource
import subprocess
import sys
import uuid
from statistics import median

import psutil

from switchboard_tui import hook

from benchmarks.figures import AtMost, Figure
from benchmarks.sampling import interleave

_CALLS = 150
_PYTHON = [sys.executable, "-I", "-S"]
_COMMAND = (
    "cd src && git status --short | head -20 && CI=1 npm test -- --grep 'cart {number}' 2>&1 | tee build.log"
    ' | tail -40; for f in $(git diff --name-only); do grep -n "TODO" "$f" || true; done'
)
_OUTPUT = "  ✓ the cart rejects a negative quantity (3 ms)\n" * 40


def payloads(record, number):
    """No two calls have the same command, so that a cache cannot answer for the guard."""
    call = {
        "session_id": record.conversation.id,
        "transcript_path": f"{record.workspace.path}.jsonl",
        "cwd": record.workspace.path,
        "permission_mode": "acceptEdits",
        "tool_name": "Bash",
        "tool_input": {"command": _COMMAND.format(number=number), "description": "Run the cart's tests"},
        "tool_use_id": f"toolu_{uuid.uuid4().hex}",
    }
    response = {"stdout": _OUTPUT, "stderr": "", "interrupted": False, "isImage": False}
    return [
        call | {"hook_event_name": "PreToolUse"},
        call | {"hook_event_name": "PostToolUse", "tool_response": response},
    ]


def cpu_time(world, argv, payload=None):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    given = json.dumps(payload).encode()
    done = subprocess.run(argv, input=given, env=world.environment, stdout=subprocess.PIPE, check=True)
    assert b"deny" not in done.stdout, done.stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(world):
    world.agent('raw(); report("working"); forever()', arguments=(), adapter="claude", interactive=True)
    record = world.dispatch(red_lines=["protect: tests/**", "never: npm publish"])
    record = world.until(record, lambda latest: latest.state == "working")
    world.write({"src/cart.js": ""}, world.root / record.workspace.path)
    argv = [*_PYTHON, hook.__file__, world.home.broker_socket, record.token]
    numbers = iter(range(1, _CALLS + 1))

    # The broker answers a call that it ignores just the same, so see that it takes these up.
    before, after = payloads(record, 0)
    cpu_time(world, argv, before)
    assert "npm test" in world.show(record).activity
    cpu_time(world, argv, after)

    def tool_call():
        return sum(cpu_time(world, argv, payload) for payload in payloads(record, next(numbers)))

    def bare():
        return sum(cpu_time(world, [*_PYTHON, "-c", "pass"]) for _ in range(2))

    broker = psutil.Process(world.status().pid)
    used = sum(broker.cpu_times()[:4])  # its own and its children's
    hooks, python = map(median, interleave(_CALLS, tool_call, bare, warm_up=0))
    in_broker = (sum(broker.cpu_times()[:4]) - used) / _CALLS  # a mean, since it is counted in 10 ms ticks
    yield Figure("Hook CPU for a tool call", hooks + in_broker, "2 x python -I -S", python, AtMost(20))
    yield Figure("Hook CPU, the broker's part (mean)", in_broker)
