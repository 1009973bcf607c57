"""Times a Monte Carlo price with five Greeks beside the price alone, and finds its peak memory."""

import math
from functools import partial
from statistics import NormalDist
from typing import Any

import peers
from timing import Result, seconds_per_call, seconds_to_warm

import kiln

NAME, PATHS = "greeks", 2**30
SPOT, STRIKE, RATE, VOLATILITY, YEARS = MARKET = 100.0, 105.0, 0.05, 0.2, 1.5


def price(spot: Any, strike: Any, rate: Any, volatility: Any, years: Any) -> Any:
    z = kiln.random.default_rng(1, device=spot.device).standard_normal(PATHS, dtype=kiln.float32)
    last = spot * kiln.exp((rate - volatility**2 / 2) * years + volatility * kiln.sqrt(years) * z)
    return kiln.exp(-rate * years) * kiln.mean(kiln.maximum(last - strike, 0))


def price_and_greeks(*market: Any) -> tuple[Any, ...]:
    value, slopes = kiln.value_and_grad(price, range(len(market)))(*market)
    return value, *slopes


def by_black_and_scholes() -> list[float]:
    normal, spread = NormalDist(), VOLATILITY * YEARS**0.5
    d = (math.log(SPOT / STRIKE) + RATE * YEARS) / spread + spread / 2
    delta, dual_delta = normal.cdf(d), -math.exp(-RATE * YEARS) * normal.cdf(d - spread)
    rho, vega = -YEARS * STRIKE * dual_delta, SPOT * normal.pdf(d) * YEARS**0.5
    in_years = (vega * VOLATILITY / 2 + rho * RATE) / YEARS
    return [SPOT * delta + STRIKE * dual_delta, delta, dual_delta, rho, vega, in_years]


def time_row(device: str) -> Result:
    market = [kiln.asarray(x, dtype=kiln.float32, device=device) for x in MARKET]
    alone, together = (partial(peers.evaluating(f), *market) for f in (price, price_and_greeks))
    before = kiln.stats(device)["live_bytes"]
    kiln.reset_peak(device)
    for found, exact in zip(together(), by_black_and_scholes(), strict=True):
        if not math.isclose(found, exact, rel_tol=12 / PATHS**0.5):  # over five standard errors
            raise ArithmeticError(f"Kiln gives {found} for {exact}")
    peak = kiln.stats(device)["peak_bytes"] - before
    time = partial(seconds_per_call, wait=lambda _: kiln.synchronize(device), warming=seconds_to_warm(False))
    seconds = {"kiln": time(together), "kiln.price": time(alone)}
    figures = {"times the price": seconds["kiln"] / seconds["kiln.price"], "MiB": peak / 2**20}
    return Result(NAME, seconds, None, figures)
