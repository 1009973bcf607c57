#!/bin/bash
# Installs Kiln into a fresh prefix, and builds a user's program against it in both supported ways.
# Usage: install.sh <build folder> <library folder under a prefix> <work folder>
set -euo pipefail
build=$1 work=$3
prefix=$work/prefix libraries=$work/prefix/$2
consumer=$(dirname "$0")/../consumer

rm -rf "$work"
cmake --install "$build" --prefix "$prefix"

read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs kiln)
cc "$consumer/first.c" "${flags[@]}" -Wl,-rpath,"$libraries" -o "$work/by_pkg_config"

cmake -S "$consumer" -B "$work/by_cmake" -DCMAKE_PREFIX_PATH="$prefix"
cmake --build "$work/by_cmake"

"$prefix/bin/kiln" info
