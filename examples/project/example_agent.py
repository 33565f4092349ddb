"""The smallest agent: it reads the order from a file, edits the workspace and exits."""

import sys
from pathlib import Path

order = Path(sys.argv[1]).read_text("utf-8")
cart = Path("cart.py")
cart.write_text(cart.read_text().replace("len(prices)\n", "len(prices) if prices else 0\n"))
if "NOTES.md" in order:
    Path("NOTES.md").write_text("An empty cart divided by zero.\n")
print("The average of an empty cart is now 0.")
