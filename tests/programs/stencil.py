"""Nearly all the time is numpy's, on lines 9 and 11; and 0.2 s is a sleep on line 12."""

import time

import numpy as np

grid = np.random.rand(1000, 1000)
for _ in range(100):
    grid[1:-1] = 0.5 * (grid[2:] + grid[:-2])
for _ in range(10):
    product = grid @ grid
time.sleep(0.2)
