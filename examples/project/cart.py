def average(prices: list[float]) -> float:
    return sum(prices) / len(prices)
