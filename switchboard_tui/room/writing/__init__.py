"""The order form and the message bar."""
