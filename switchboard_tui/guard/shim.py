"""Stands in for a program on the agent's PATH, and runs the real one unless a red line forbids it.

    python -I -S shim.py SHIM_FOLDER PROGRAM ARGUMENT...

It decides by itself, because an agent's sandbox may keep it from reaching the broker.
"""

import json
import os
import signal
import sys


def main() -> int:
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
    from switchboard_tui import hook
    from switchboard_tui.guard.policy import Policy
    from switchboard_tui.guard.wrappers import unwrap

    folder, *argv = sys.argv[1:]
    with open(os.path.join(folder, "..", "shims.json"), encoding="utf-8") as file:
        given = json.load(file)
    policy = Policy(*given["policy"])
    command: tuple[list[str], str] | None = (argv, os.getcwd())
    while command:
        ruling = policy.judge(*command, in_script=True)
        # An agent with hooks has been asked about already, and a check is the person's own command.
        if ruling and (ruling.action == "deny" or (given["asks"] and "SWITCHBOARD_PROMPT_FILE" in os.environ)):
            call = json.dumps({"shim": ruling}).encode()
            answer = hook.forward(
                given["socket"], given["token"], call, 1 if ruling.action == "deny" else hook.PATIENCE
            )
            if answer != b"allow":
                print(
                    answer.decode() if answer else given["refusal"].format(**ruling._asdict()), file=sys.stderr
                )
                return 126
        command = unwrap(*command)

    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    # Only what follows this folder, so that the shims of two supervisors cannot call each other for ever.
    places = os.get_exec_path()
    later = places[places.index(folder) :] if folder in places else places
    for program in (os.path.join(place, argv[0]) for place in later if place != folder):
        if os.path.isfile(program) and os.access(program, os.X_OK):
            os.execv(program, [program, *argv[1:]])
    print(f"{argv[0]}: command not found", file=sys.stderr)
    return 127


if __name__ == "__main__":
    sys.exit(main())
