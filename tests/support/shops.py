"""Small projects, each with one real fault, under different kinds of test set-up."""

from typing import NamedTuple

_CART = """\
def total(prices):
    return sum(prices)


def average(prices):
    return total(prices) / len(prices)
"""
_FIX = 'edit("cart.py", "/ len(prices)", "/ len(prices) if prices else 0")'


class Shop(NamedTuple):
    check: str
    tools: tuple
    fix: str
    files: dict


SHOPS = {
    "pytest": Shop("pytest -q", ("pytest",), _FIX, {
        "cart.py": _CART,
        "pyproject.toml": '[project]\nname = "shop"\ndependencies = []\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
        "tests/test_cart.py": """\
from cart import average, total


def test_total():
    assert total([1, 2]) == 3


def test_average():
    assert average([2, 4]) == 3


def test_empty():
    assert average([]) == 0
""",
    }),
    "unittest": Shop("python3 -m unittest", (), _FIX, {
        "cart.py": _CART,
        "test_cart.py": """\
import unittest

import cart


class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total([1, 2]), 3)

    def test_empty(self):
        self.assertEqual(cart.average([]), 0)
""",
    }),
    "npm": Shop("npm test", ("node", "npm"), 'edit("cart.js", "/ prices.length", "/ (prices.length || 1)")', {
        "package.json": '{"name": "shop", "version": "1.0.0", "scripts": {"test": "node tools/prepare.js && node --test"}}\n',
        "tools/prepare.js": "require('../cart.js');\n",
        "cart.js": """\
const total = (prices) => prices.reduce((sum, price) => sum + price, 0);
const average = (prices) => total(prices) / prices.length;
module.exports = { total, average };
""",
        "cart.test.js": """\
const test = require('node:test');
const assert = require('node:assert');
const cart = require('./cart.js');

test('total', () => {
  assert.strictEqual(cart.total([1, 2]), 3);
});
test('empty', () => {
  assert.strictEqual(cart.average([]), 0);
});
""",
    }),
    "make": Shop("make test", ("make", "diff"), _FIX, {
        "cart.py": _CART,
        "report.py": "import cart\n\nprint(cart.total([1, 2]))\nprint(cart.average([]))\n",
        "expected.txt": "3\n0\n",
        "Makefile": "RUN := sh tools/go.sh\n\n.PHONY: test output\ntest: output\n\t@$(RUN)\n\noutput:\n\tpython3 report.py 2>/dev/null | diff expected.txt -\n",
        "tools/go.sh": 'set -e\ncd "$(dirname "$0")/.."\npython3 gate.py\n',
        "gate.py": "import cart\n\nassert cart.average([]) == 0\n",
    }),
    "shell": Shop("bash ci/check.sh", ("diff",), 'edit("add.sh", "-", "+")', {
        "add.sh": "echo $(($1 - $2))\n",
        "want.txt": "3\n",
        "cases.csv": "1 2 3\n",
        "ci/lib.sh": 'same() { test "$1" = "$2"; }\n',
        "ci/check.sh": """\
set -e
source "$(dirname "$0")/lib.sh"
while read a b sum; do same "$(sh add.sh $a $b)" $sum; done < cases.csv
sh add.sh 1 2 | diff - want.txt || same 0 1
""",
    }),
}  # fmt: skip


def open_shop(world, kind):
    shop = SHOPS[kind]
    world.project = world.root / kind
    if not world.project.exists():
        world.provide(*shop.tools)
        world.make_repository(world.project, shop.files)
    return shop
