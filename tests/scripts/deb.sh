#!/bin/bash
# The Debian package declares what it needs, and its files serve an isolated device wherever they are unpacked.
# Usage: deb.sh <build folder>
set -euo pipefail
if ! command -v dpkg-shlibdeps; then
    echo "skipped: dpkg-dev is not installed"
    exit 77
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

cpack --config "$1/CPackConfig.cmake"
dpkg-deb --raw-extract kiln_*.deb root
grep '^Depends: libc6 .*zlib1g' root/DEBIAN/control
grep ldconfig root/DEBIAN/postinst
[[ $(root/usr/bin/kiln eval 'sum(arange(101))' --device isolated:cpu) == 5050 ]]
