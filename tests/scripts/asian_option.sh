#!/bin/bash
# The Asian option example gives the known price, and an honest standard error.
# Usage: asian_option.sh <asian_option>
set -euo pipefail
asian_option=$1
paths=400000

# check <steps> <price> <standard deviation of the payoff>
check() {
    output=$("$asian_option" $paths "$1")
    echo "$output"
    awk -F '[ ,]+' -v price="$2" -v deviation="$3" -v paths=$paths '{
        error = deviation / sqrt(paths)
        right = ($2 - price) ^ 2 < (4 * error) ^ 2 && $5 > 0.98 * error && $5 < 1.02 * error
    } END { exit !right }' <<<"$output"
}

check 1 10.4506 14.719 # a European call, by Black and Scholes's formula
check 12 6.1561 8.517  # by NumPy, on 4 million paths with the geometric average as a control variate

if message=$("$asian_option" many 2>&1); then exit 1; fi
grep usage <<<"$message"
