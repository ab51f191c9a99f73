#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: foveated-encode.sh VIDEO OUTPUT [QUANTISER [PLAIN]]
#
# Blurs what nobody looks at in VIDEO, and encodes it with x264 at a fixed QUANTISER (default 23)
# into OUTPUT, an .mp4 or .mkv file without sound. With PLAIN, also encodes VIDEO as it is into that
# file, and prints the saving.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 4 "$@"

quantiser=${3:-23}
[[ $quantiser =~ ^([1-4]?[0-9]|50)$ ]] || die "$quantiser: the quantiser must be from 0 to 50"

# encode_to OUTPUT INPUT
encode_to() {
  local sink
  [[ $1 == *.mp4 || $1 == *.mkv ]] || die "$1: the name must end in .mp4 or .mkv"
  sink=$(video_to "$@") || exit
  echo "${sink/x264enc/x264enc pass=quant quantizer=$quantiser}"
}

input=$(video_from "$1")
input+=" ! $(progress_of "$1")"
foveated="cudasaliency model=gaze overlay=foveate ! $(encode_to "$2" "$1")"
if (($# < 4)); then
  launch "$input ! $foveated"
  exit
fi

[[ ! $2 -ef $4 && $(realpath -m -- "$2") != "$(realpath -m -- "$4")" ]] || die "$4 is named twice"
plain=$(encode_to "$4" "$1")
launch "$input ! tee name=both ! queue ! $foveated both. ! queue ! $plain"
after=$(stat -Lc %s -- "$2") before=$(stat -Lc %s -- "$4")
((before > 0)) || die "$1 has no frames"
echo "$after bytes against $before: $((100 - (100 * after + before / 2) / before))% saved"
