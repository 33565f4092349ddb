"""What is held while an agent works: red lines, stalls, tokens, and changes to its files."""
