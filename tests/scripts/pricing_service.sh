#!/bin/bash
# The pricing service gives the known price before and after requests that crash, hang or do not compile.
# Usage: pricing_service.sh <pricing_service>
set -euo pipefail
call='return price > 100 ? price - 100 : 0;'
endless='float x = price; while (x != 0.25f) x = kn_sqrt_f32(x); return x;'
output=$(printf '%s\n' "$call" 'KN_ASSERT(price < 150); return price;' "$call" "$endless" 'return strike;' "$call" | "$1" 2)
echo "$output"

mapfile -t answers <<<"$output"
[[ ${#answers[@]} == 6 && ${answers[2]} == "${answers[0]}" && ${answers[5]} == "${answers[0]}" ]]
[[ ${answers[1]} == KN_ERROR_DEVICE_LOST* && ${answers[3]} == *deadline* && ${answers[4]} == KN_ERROR_COMPILE* ]]
# By Black and Scholes's formula, within four standard errors.
awk -v got="${answers[0]}" 'BEGIN { exit !((got - 10.4506) ^ 2 < 0.06 ^ 2) }'
