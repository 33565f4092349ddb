"""Forwards one hook call from an agent to the broker, and prints the answer.

    python -I -S hook.py SOCKET TOKEN

It runs on every tool call, so it imports next to nothing and leaves all parsing to the broker.
"""

import _socket
import posix
import sys
import time

PATIENCE = 10  # seconds: longer than a broker restart, shorter than any agent's own hook timeout


def ask(path: str, call: bytes, timeout: float) -> bytes:
    link = _socket.socket(_socket.AF_UNIX)
    try:
        link.settimeout(timeout)
        link.connect(path)
        link.sendall(len(call).to_bytes(4, "big") + call)
        answer = b""
        while len(answer) < 4 or len(answer) < 4 + int.from_bytes(answer[:4], "big"):
            if not (piece := link.recv(65536)):
                raise ConnectionResetError
            answer += piece
        return answer[4:]
    finally:
        link.close()


def main() -> int:
    path, token = sys.argv[1:3]
    call = b"\0" + token.encode() + b"\n" + sys.stdin.buffer.read()
    deadline = time.monotonic() + PATIENCE
    while (left := deadline - time.monotonic()) > 0:
        try:
            posix.write(1, ask(path, call, left))
            return 0
        except OSError:
            time.sleep(0.05)
    posix.write(2, b"Switchboard's broker did not answer, so this call is refused. Stop and tell the person.\n")
    return 2


if __name__ == "__main__":
    posix._exit(main())
