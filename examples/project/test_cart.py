import cart

assert cart.average([2, 4]) == 3
assert cart.average([]) == 0
