"""The rules. Nothing here does I/O, and time is always passed in."""
