"""The program's entry. Each command loads only what it uses, to start quickly."""

from __future__ import annotations

import gc
import os
import sys
from io import TextIOWrapper
from typing import NoReturn, cast

from switchboard_tui.cli.grammar import build_parser


def main() -> NoReturn:
    gc.disable()  # start-up makes little garbage, and collecting it costs a tenth of the time
    if "_ARGCOMPLETE" in os.environ:
        from switchboard_tui.cli.completion import complete

        complete()
    arguments = build_parser(sys.argv).parse_args(sys.argv[1:]) if sys.argv[1:] else None

    from switchboard_tui.core.errors import BadInput, Refused

    try:
        if arguments is None or arguments.command in (None, "demo"):
            from switchboard_tui.cli.open_room import open_room

            if arguments and arguments.host:
                raise BadInput("--host: the room shows every host already. Leave the flag out.")
            is_demo = arguments is not None and arguments.command == "demo"
            code = open_room(demo=is_demo, everywhere=arguments is not None and arguments.all_projects)
        else:
            from switchboard_tui.cli.commands import run

            gc.set_threshold(200_000)
            gc.enable()
            # JSON is UTF-8 everywhere. Text follows the locale, and spells out what that lacks.
            for stream in cast("tuple[TextIOWrapper, ...]", (sys.stdout, sys.stderr)):
                stream.reconfigure(encoding="utf-8" if arguments.json else None, errors="backslashreplace")
            code = run(arguments)
        sys.stdout.flush()
    except Refused as error:
        from switchboard_tui.cli.output import print_error

        print_error(error, as_json=arguments is not None and arguments.json)
        code = error.exit_code
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:  # as under `| head`
        code = 0
    os._exit(code)  # unloading the modules would add a tenth to a command's time
