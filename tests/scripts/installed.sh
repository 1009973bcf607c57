#!/bin/bash
# The programs that install.sh built print the right value on the default device.
# Usage: installed.sh <work folder>
set -euo pipefail
work=$1

check() {
    for program in "$work/by_pkg_config" "$work/by_cmake/first"; do
        value=$("$program" "$1")
        echo "$program printed $value for $1; $2 is right"
        awk -v got="$value" -v right="$2" 'BEGIN { exit !(got > right * 0.999999 && got < right * 1.000001) }'
    done
}

# The bytes 0, 2 and 4.
file=$work/bytes-$$.npy
printf '\x93NUMPY\x01\x00\x76\x00%-117s\n\x00\x02\x04' "{'descr': '|u1', 'fortran_order': False, 'shape': (3,)}" >"$file"
check "$file" 1.50321472

if [[ ${KILN_TEST_DATA:-} ]]; then
    check "$KILN_TEST_DATA/npy/digits.npy" 61648.9174 # from NumPy, in float64
else
    echo "digits.npy is left out, as KILN_TEST_DATA is not set"
fi
