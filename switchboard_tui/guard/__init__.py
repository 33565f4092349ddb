"""Judges commands and writes against an order's red lines."""
