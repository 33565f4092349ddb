"""What a measurement yields."""

from dataclasses import dataclass
from statistics import quantiles


@dataclass
class Times:
    """A target: at most this many times the yardstick."""

    limit: float

    def is_met_by(self, figure):
        return figure.ratio <= self.limit

    def __str__(self):
        return f"{self.limit:g}x"


@dataclass
class Milliseconds:
    """A target: at most this long."""

    limit: float

    def is_met_by(self, figure):
        return figure.seconds * 1000 <= self.limit

    def __str__(self):
        return f"{self.limit:g} ms"


@dataclass
class Figure:
    name: str
    seconds: float
    yardstick: str = ""
    yardstick_seconds: float = 0.0
    target: Times | Milliseconds | None = None

    @property
    def ratio(self):
        return self.seconds / self.yardstick_seconds


def p95(samples):
    return quantiles(samples, n=20, method="inclusive")[-1]
