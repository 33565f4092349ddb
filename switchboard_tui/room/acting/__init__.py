"""Every action: its keys, what it needs, and what it does."""
