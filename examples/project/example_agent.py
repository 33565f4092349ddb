"""The smallest agent: it reads the order from a file, edits the workspace and exits."""

import re
import sys
from pathlib import Path

order = Path(sys.argv[1]).read_text("utf-8")
target = order.partition("## Target\n")[2].partition("\n")[0]
if "This is a question" in order:
    print("I am only a script, so I have no answer to:", target)
    sys.exit()
if re.search("crash|崩溃", target):
    cart = Path("cart.py")
    cart.write_text(cart.read_text().replace("len(prices)\n", "len(prices) if prices else 0\n"))
    print("The average of an empty cart is now 0.")
for name in re.findall(r"^- (.*)", order.partition("## Deliverables")[2].partition("\n\n")[0], re.MULTILINE):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with open(name, "a", encoding="utf-8") as file:
        file.write(f"# {target}\n")
    print("I wrote a heading into", name)
