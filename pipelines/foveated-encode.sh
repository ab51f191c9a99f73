#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: foveated-encode.sh VIDEO OUTPUT [QUANTISER [PLAIN]]
#
# Blurs what nobody looks at in VIDEO, and encodes it with x264 at a fixed QUANTISER (default 23)
# into OUTPUT, an .mp4 or .mkv file. With PLAIN, also encodes VIDEO as it is into that file, and
# prints the saving. A higher quantiser saves bytes too, and often looks as good.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 4 "$@"

quantiser=${3:-23}
[[ $quantiser =~ ^([1-4]?[0-9]|50)$ ]] || die "$quantiser: the quantiser must be from 0 to 50"
for name in "$2" "${@:4}"; do
  [[ ${name,,} == *.mp4 || ${name,,} == *.mkv ]] || die "$name: the name must end in .mp4 or .mkv"
done
launch -i "$1" -o "$2" ${4:+--plain "$4"} --encoder 'x264enc pass=quant' --quality "$quantiser" \
  'cudasaliency overlay=foveate'

if (($# == 4)); then
  after=$(stat -Lc %s -- "$2") before=$(stat -Lc %s -- "$4")
  echo "$after bytes against $before: $((100 - (100 * after + before / 2) / before))% saved"
fi
