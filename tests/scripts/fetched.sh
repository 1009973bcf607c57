#!/bin/bash
# A user's project builds Kiln through FetchContent, and runs its own kernels on an isolated device.
# Usage: fetched.sh <CMake flags>...; with those of the main build, ccache has every object.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cmake -S "$root/tests/consumer" -B "$work" -DKILN_CHECKOUT="$root" "$@"
cmake --build "$work" --target kernels
KILN_DEVICE=isolated:cpu "$work/kernels"
