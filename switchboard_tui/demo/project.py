"""The demo's scratch project: a tiny shop with real faults and real tests."""

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n\nA scratch project for Switchboard's demo. It is deleted when the demo ends.\n",
    "cart.py": """\
def total(prices):
    return sum(prices)


def average(prices):
    return total(prices) / len(prices)


def discounted(price, percent):
    return price - percent
""",
    "cart_test.py": """\
import unittest

import cart


class Average(unittest.TestCase):
    def test_empty_cart(self):
        self.assertEqual(cart.average([]), 0)


class Total(unittest.TestCase):
    def test_cents(self):
        self.assertEqual(cart.total([0.1, 0.2]), 0.3)


class Discount(unittest.TestCase):
    def test_percent(self):
        self.assertEqual(cart.discounted(200, 10), 180)
""",
}
