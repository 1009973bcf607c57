#!/bin/bash
# Runs fuzz targets, one after another. Usage: run.sh BUILD_FOLDER 'TARGET...' LIBFUZZER_OPTION...
# What a search has found stays in the folder, for the next to go on from; so does an input that fails.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
targets=$2
shift 2

for target in $targets; do
    corpus=$build/corpus/$target
    mkdir -p "$corpus"
    # A seed is a line, with printf's escapes. Blanks part a dictionary's words.
    number=0
    while IFS= read -r seed; do printf %b "$seed" >"$corpus/seed-$((++number))"; done <"$here/seeds/$target.txt"
    tr -s ' ' '\n' <"$here/words/$target.txt" | sed 's/.*/"&"/' >"$build/$target.dict"

    log=$build/$target.log
    if ! "$build/fuzz_$target" -dict="$build/$target.dict" -artifact_prefix="$build/$target-" -max_len=4096 \
        -timeout=60 "$@" "$corpus" >"$log" 2>&1; then
        grep -v '^#[0-9]' "$log" | tail -n 80
        exit 1
    fi
    echo "$target: $(grep DONE "$log")"
done
