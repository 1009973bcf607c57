#!/bin/bash
# The k-means example ends where the same algorithm does in NumPy, in float64.
# Usage: kmeans.sh <kmeans>
set -euo pipefail
kmeans=$1

# check <inertia> <pattern of sizes> <arguments...>
check() {
    output=$("$kmeans" "${@:3}")
    echo "$output"
    awk -v right="$1" '/inertia/ { got = $NF } END { exit !(got > right * 0.9999 && got < right * 1.0001) }' <<<"$output"
    [[ $(sed -n 's/^sizes: \[\(.*\)\]$/\1/p' <<<"$output" | xargs) =~ ^$2$ ]]
}

# Rounding can move a few points between the first three clusters, which overlap.
check 216302.2 "16.. 13.. 13.. 2531 2123 1895 1742 3168 2820 1412"

if message=$("$kmeans" no-such-file.npy 2>&1); then exit 1; fi
grep no-such-file.npy <<<"$message"

if [[ ${KILN_TEST_DATA:-} ]]; then
    check 1218864.5 "178 291 105 177 190 228 173 133 126 196" "$KILN_TEST_DATA/npy/digits.npy" 10
else
    echo "digits.npy is left out, as KILN_TEST_DATA is not set"
fi
