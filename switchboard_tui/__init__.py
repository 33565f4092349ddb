"""Switchboard: a terminal control room for coding agents."""

__version__ = "0.4.0"
