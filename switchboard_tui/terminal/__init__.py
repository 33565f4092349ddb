"""The one adapter over the terminal emulator."""
