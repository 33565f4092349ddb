"""An agent's life, from its workspace to its archive, and the person's words to it."""
