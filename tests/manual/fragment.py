"""What the manual's Python fragments take for granted."""

import asyncio  # noqa: F401

import kiln

a = x = w = signals = kiln.load("points.npy")
bias = x[0]
q = k = v = kiln.reshape(x, (1, 1, 64, 64))
step = rank = 1
