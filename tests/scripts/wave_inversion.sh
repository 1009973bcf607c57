#!/bin/bash
# The example finds the speeds that its picture was made with.
# Usage: wave_inversion.sh <wave_inversion>
set -euo pipefail

output=$("$1")
echo "$output"
[[ $(xargs <<<"$output") == "[0.45 0.55 0.5 0.6 ]" ]]
