#!/bin/bash
# PageRank ends where a direct solve in SciPy does, and the attention layer learns with gradients that are right.
# Usage: graphs.sh <pagerank> <graph_attention>
set -euo pipefail
pagerank=$1 attention=$2
# These kernels do so little that PoCL would spend far longer optimising them.
export POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable POCL_WORK_GROUP_METHOD=loops

# check <the best nodes and their ranks> <arguments...>
check() {
    output=$("$pagerank" "${@:2}" && "$attention" "${@:2}")
    echo "$output"
    [[ $(sed -n 's/^node //p' <<<"$output" | xargs) == "$1" ]]
    awk '/^slope/ { if (($3 - $7) ^ 2 < 1e-14 && $3 ^ 2 > 1e-4) agreed++ }
         /^step/ { if (!first) first = $NF; last = $NF }
         END { exit !(agreed == 3 && last < 0.7 * first) }' <<<"$output"
}

check "0: 0.032328 1: 0.009680 2: 0.008949"

for program in "$pagerank" "$attention"; do
    if message=$("$program" no-such-file.mtx 2>&1); then exit 1; fi
    grep no-such-file.mtx <<<"$message"
done

if [[ ${KILN_DEVICE:-} == opencl* && ! ${KILN_TEST_SCALE:-} ]]; then
    echo "cora.mtx is left out, as its kernels take long to compile; KILN_TEST_SCALE brings it in"
elif [[ ${KILN_TEST_DATA:-} ]]; then
    check "163: 0.009793 747: 0.004935 427: 0.004225" "$KILN_TEST_DATA/mtx/cora.mtx"
else
    echo "cora.mtx is left out, as KILN_TEST_DATA is not set"
fi
