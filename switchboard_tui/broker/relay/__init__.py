"""Moving a task between agents, and a manager agent's requests."""
