"""The Textual app. It is only a view of the broker."""
