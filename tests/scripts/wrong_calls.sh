#!/bin/bash
# Wrong uses of KN_KERNEL do not compile, and the right one beside them does.
# Usage: wrong_calls.sh <compiler>
set -euo pipefail
compiler=$1
if ! command -v "$compiler"; then
    echo "skipped: $compiler is not installed"
    exit 77
fi

# compiles <body> <arguments of the launch>
compiles() {
    "$compiler" -x c -std=c11 -fsyntax-only -I"$(dirname "$0")/../../include" - 2>&1 <<END
#include <kiln/kernel.h>
KN_KERNEL(scale, (KN_IN(float, x), KN_OUT(float, y), KN_VALUE(float, by)), $1)
kn_status call(kn_array *x, kn_array *y, float *raw) { return scale_launch(KN_LAUNCH(.grid = {1}), $2); }
END
}

# refused <what the compiler must say> <body> <arguments>
refused() {
    if log=$(compiles "$2" "$3") || ! grep -Eq "$1" <<<"$log"; then
        echo "expected \"$1\" for: $2 / $3"$'\n'"$log"
        exit 1
    fi
}

body='KN_FOR_THREADS(i, 4) y[i] = by * x[i];'
compiles "$body" 'x, y, 2'
refused 'too few arguments' "$body" 'x, y'
refused 'too many arguments' "$body" 'x, y, 2, 3'
refused 'int-conversion' "$body" '1, y, 2'
refused 'incompatible' "$body" 'x, 1.5, 2'
refused 'incompatible' "$body" 'x, y, x'
refused 'incompatible' "$body" 'raw, y, 2'
refused 'read-only' 'KN_FOR_THREADS(i, 4) x[i] = 0;' 'x, y, 2'
refused 'incompatible' 'KN_FOR_THREADS(i, 4) kn_atomic_add_u32(y, 1);' 'x, y, 2'
refused 'read-only|const' 'KN_TILE(double, t, 2, 2); KN_STORE(t, x, kn_row_major(2, 2), 0, 0);' 'x, y, 2'
refused 'the shapes of t and t do not multiply to that of p' 'KN_TILE(float, t, 2, 3); KN_PRODUCT(float, p, 2, 3); KN_MULTIPLY_ADD(p, t, t);' 'x, y, 2'
products='KN_PRODUCT(float, p, 8, 16); KN_PRODUCT(float, q, 16, 8); KN_ROWS(float, v, 16, 0);'
refused 'q_is_in_a_loop_over_another_shape' "$products KN_FOR_PRODUCT(p, r, c) KN_SUM(q) = 1;" 'x, y, 2'
refused 'v_is_in_a_loop_over_another_number_of_rows' "$products KN_FOR_PRODUCT(p, r, c) KN_SUM(p) = KN_ROW(v);" 'x, y, 2'
refused 'only_in_KN_FOR_PRODUCT' "$products KN_FOR_THREADS(i, 4) y[i] = KN_SUM(p);" 'x, y, 2'
