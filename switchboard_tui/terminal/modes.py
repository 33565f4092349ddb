"""The private modes that matter outside the emulator."""

BRACKETED_PASTE, FOCUS_EVENTS, ALTERNATE_SCROLL, SYNCHRONIZED_OUTPUT = 2004, 1004, 1007, 2026
