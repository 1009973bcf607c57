#!/bin/bash
# Unpacks Debian's arm64 builds of the libraries that the tests use, and changes nothing outside the folder.
# Usage: root.sh <folder>
set -euo pipefail
mkdir -p "$1"/{usr/lib,apt/lists/partial}
root=$(realpath "$1")
cd "$root/apt"
apt_get=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$PWD/lists"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD")
"${apt_get[@]}" update
"${apt_get[@]}" install --yes --download-only --no-install-recommends -o Debug::NoLocking=1 \
    libcmocka-dev zlib1g-dev libopenblas0-pthread libfftw3-double3 libfftw3-single3 libzip-dev libjansson4
ln -sfn usr/lib "$root/lib"
for package in archives/*.deb; do dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"; done
cd "$root/usr/lib/aarch64-linux-gnu"
ln -sf openblas-pthread/libopenblas.so.0 . # as installing it would
find "$root" -type l -lname '/*' | while read -r link; do ln -sfn "$root$(readlink "$link")" "$link"; done
rm -r "$root/apt"
touch "$root/unpacked"
