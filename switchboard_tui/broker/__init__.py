"""The background process that decides everything."""
