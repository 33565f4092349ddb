"""Forwards one hook call from an agent to the broker, and prints the answer.

    python -I -S hook.py SOCKET TOKEN

It runs on every tool call, so it imports next to nothing and leaves all parsing to the broker.
"""

import _socket
import posix
import sys
import time

PATIENCE = 10  # seconds: longer than a broker restart
AGENT_PATIENCE = 2_000_000  # what agents are told to wait for us: about the longest timer that JavaScript has
HOLD = b"\0hold"  # the broker's word that the person is being asked


def forward(path: str, token: str, body: bytes, patience: float) -> bytes | None:
    """The broker's answer, or None when it gives none."""
    call = b"\0" + token.encode() + b"\n" + body
    deadline = time.monotonic() + patience
    last_moment = deadline + AGENT_PATIENCE - 60  # an agent that gave up on us first would run the tool
    while (left := min(deadline, last_moment) - time.monotonic()) > 0:
        link, is_held = _socket.socket(_socket.AF_UNIX), False
        try:
            link.settimeout(left)
            link.connect(path)
            link.sendall(len(call).to_bytes(4, "big") + call)
            while (answer := read(link, int.from_bytes(read(link, 4), "big"))) == HOLD:
                is_held = True
                link.settimeout(max(1, last_moment - time.monotonic()))
            return answer
        except PermissionError:  # a sandbox
            return None
        except OSError:
            time.sleep(0.05)
            if is_held:  # the next broker asks again
                deadline = time.monotonic() + patience
        finally:
            link.close()
    return None


def read(link: _socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (piece := link.recv(size - len(data))):
            raise ConnectionResetError
        data += piece
    return data


def main() -> int:
    answer = forward(sys.argv[1], sys.argv[2], sys.stdin.buffer.read(), PATIENCE)
    if answer is None or answer.startswith(b"\0"):
        cause = answer[1:] if answer else b"Switchboard's broker did not answer"
        posix.write(2, cause + b", so this call is refused. Stop and tell the person.\n")
        return 2
    posix.write(1, answer)
    return 0


if __name__ == "__main__":
    posix._exit(main())
