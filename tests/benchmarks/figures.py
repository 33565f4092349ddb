"""What a measurement yields."""

from dataclasses import dataclass
from statistics import quantiles

_SCALES = {"ms": 1000, "MB": 1e-6, "%": 100}  # from seconds, bytes and a share of one core


@dataclass
class Times:
    """A target: at most this many times the yardstick."""

    limit: float

    def is_met_by(self, figure):
        return figure.ratio <= self.limit

    def words(self, figure):
        return f"{self.limit:g}x"


@dataclass
class AtMost:
    """A target, in the figure's unit."""

    limit: float

    def is_met_by(self, figure):
        return figure.value * _SCALES[figure.unit] <= self.limit

    def words(self, figure):
        return figure.with_unit(f"{self.limit:g}")


@dataclass
class Figure:
    name: str
    value: float
    yardstick: str = ""
    yardstick_value: float = 0.0
    target: Times | AtMost | None = None
    unit: str = "ms"

    @property
    def ratio(self):
        return self.value / self.yardstick_value

    def with_unit(self, number):
        return f"{number}{'' if self.unit == '%' else ' '}{self.unit}"

    def shown(self, value):
        scaled = value * _SCALES[self.unit]
        return self.with_unit(f"{scaled:.{2 if scaled < 10 else 1 if scaled < 100 else 0}f}")

    @property
    def row(self):
        """As it stands in docs/performance.md."""
        beside = ["", ""]
        if self.yardstick:
            beside = [f"{self.yardstick}: {self.shown(self.yardstick_value)}", f"{self.ratio:.3g}x"]
        target = (
            self.target and f"{self.target.words(self)}, {'met' if self.target.is_met_by(self) else 'missed'}"
        )
        return f"| {' | '.join([self.name, self.shown(self.value), *beside, target or ''])} |"


def p99(samples):
    return quantiles(samples, n=100, method="inclusive")[-1]
