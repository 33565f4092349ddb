"""What the dispatcher decides about a request: its parts, grades, routes, members and turns."""
