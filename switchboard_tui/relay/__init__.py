"""Packets, and the conversations that other products have stored."""
