"""How each agent is started, and how its signals become ours."""
