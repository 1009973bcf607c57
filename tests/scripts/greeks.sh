#!/bin/bash
# The example's price and Greeks are Black and Scholes's, and it stores no path.
# Usage: greeks.sh <greeks>
set -euo pipefail
greeks=$1

# One float32 for each path would take 16 MiB. A figure's standard error is at most 0.11% of it.
output=$("$greeks" $((1 << 22)))
echo "$output"
awk 'function density(x) { return exp(-x * x / 2) / sqrt(2 * atan2(0, -1)) }
     function normal(x,    term, sum, n) {
         for (term = x; n < 30; term *= x * x / (2 * ++n + 1)) sum += term
         return 0.5 + density(x) * sum
     }
     BEGIN {
         spot = 100; strike = 105; rate = 0.05; volatility = 0.2; years = 1.5
         spread = volatility * sqrt(years)
         d = (log(spot / strike) + rate * years) / spread + spread / 2
         exact["delta"] = normal(d)
         exact["dual_delta"] = -exp(-rate * years) * normal(d - spread)
         exact["price"] = spot * exact["delta"] + strike * exact["dual_delta"]
         exact["rho"] = -years * strike * exact["dual_delta"]
         exact["vega"] = spot * density(d) * sqrt(years)
         exact["theta"] = -(exact["vega"] * volatility / 2 + exact["rho"] * rate) / years
     }
     $1 in exact && ($2 / exact[$1] - 1) ^ 2 < 0.004 ^ 2 { right++ }
     $1 == "memory" && $2 < 2 { right++ }
     END { exit right != 7 }' <<<"$output"

if message=$("$greeks" many 2>&1); then exit 1; fi
grep usage <<<"$message"
