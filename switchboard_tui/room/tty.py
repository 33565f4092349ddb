"""Unbuffered output to the person's terminal."""

from __future__ import annotations

import os


def write_all(data: bytes) -> None:
    while data:
        data = data[os.write(1, data) :]
