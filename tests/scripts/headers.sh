#!/bin/bash
# Each public header compiles alone, and the macros work, under one compiler and language.
# Usage: headers.sh <libkiln> <compiler> <language> <standard>
set -euo pipefail
library=$1 compiler=$2
root=$(dirname "$0")/../..
flags=(-x "$3" -std="$4" -Wall -Wextra -Werror -I"$root/include")
[[ $3 == c++ ]] || flags+=(-pedantic)

if ! command -v "$compiler"; then
    echo "skipped: $compiler is not installed"
    exit 77
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

for header in "$root"/include/kiln/*.h; do
    mpi=()
    if [[ $header == */mpi.h ]]; then
        folders=$(pkg-config --cflags-only-I mpi-c) || { echo "mpi.h is left out, as there is no MPI" && continue; }
        read -ra mpi <<<"${folders//-I/-isystem}"
    fi
    echo "#include <kiln/${header##*/}>" | "$compiler" "${flags[@]}" "${mpi[@]}" -fsyntax-only -
done
for program in macros kernels; do
    "$compiler" "${flags[@]}" -O2 "$root/tests/consumer/$program.c" -x none "$library" -lm \
        -Wl,-rpath,"$(dirname "$library")" -o "$work/$program"
    "$work/$program"
done
