#!/bin/bash
# Runs a link command. A program is then moved aside, for a script that runs it under qemu, so that tests and
# isolated devices start it as they would any other.
# Usage: link.sh <the arm64 root> <command...>
set -euo pipefail
root=$1
shift
"$@"
while [[ $1 != -o ]]; do shift; done
program=$(realpath "$2")
[[ $program != *.so* ]] || exit 0
mv "$program" "$program.arm64"
printf '#!/bin/bash\nKILN_TEST_EMULATED=%q exec qemu-aarch64 -cpu neoverse-n1 -L %q %q "$@"\n' \
    "$program" "$root" "$program.arm64" >"$program"
chmod +x "$program"
