#!/bin/bash
# A folder under src/ includes and calls only those above it in the table of docs/architecture.md.
# Usage: layers.sh <the library's object files, joined by semicolons>
set -euo pipefail
IFS=';' read -ra objects <<<"$1"
cd "$(dirname "$0")/../.."

# Each line is a file, the folder that it uses, and what it uses there.
uses() {
    grep -roP '^#include "\K[^"/]+/[^"]+' src | sed -E 's|^src/(.*):([^/]+)/(.*)|\1 \2 \3|'
    nm -gPA "${objects[@]}" | sed -nE 's|.*\.dir/(\./)?([a-z]+/[^:]*)\.o:|\2|p' | awk '
        $3 == "U" { wanted[$1, $2] }
        $3 ~ /^[BDRT]$/ { split($1, path, "/"); home[$2] = path[1] }
        END { for (w in wanted) { split(w, p, SUBSEP); if (p[2] in home) print p[1], home[p[2]], p[2] } }'
}

uses | awk '
    NR == FNR && /^\| `[a-z]+\/`/ { gsub("[`/,]", ""); for (i = 2; $i != "|"; i++) row[$i] = NR }
    NR == FNR { next }
    { split($1, path, "/"); own = path[1]; kinds[$3 ~ /\./]++ }
    own != $2 && !(own in row && $2 in row && row[$2] < row[own]) { print $1 " uses " $3 " of " $2 "/"; wrong = 1 }
    END { print kinds[1] " includes, " kinds[0] " calls"; exit wrong || !kinds[0] || !kinds[1] }' docs/architecture.md -
