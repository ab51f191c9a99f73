#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: compare-encode.sh [--report PAGE.html] SOURCE ENCODED...
#        compare-encode.sh [--report PAGE.html] SOURCE ENCODED [-o] OUTPUT
#
# Scores each video ENCODED against its SOURCE with FLIP, and prints a table of bit rate, mean error,
# worst second and missing frames. Frames pair by their pictures, and another size is scaled. The
# status is 1 if an encode is cut short. The report adds charts and the worst frames.
#
# OUTPUT is a .jsonl file for every frame's scores, or a video for the heat map. Without -o, a video
# that exists already is taken for another encode.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
take_options "$@"
set -- "${arguments[@]}"
check_arguments 2 $# "$@"

target=
if (($# == 4)) && [[ $3 == -o ]]; then
  target=$4
  set -- "$1" "$2"
elif (($# == 3)) && [[ ${3,,} == *.jsonl || (! -e $3 && $3 != *://*) ]]; then
  target=$3
  set -- "$1" "$2"
fi
case ${target,,} in
  "") output=(--no-output) overlay=none ;;
  *.jsonl) output=(--results "$target") overlay=none ;;
  *) output=(-o "$target") overlay=heatmap ;;
esac

inputs=()
for encoded in "${@:2}"; do inputs+=(-i "$encoded"); done
launch -r "$1" "${inputs[@]}" "${output[@]}" --table "${report[@]}" \
  "cudaflip overlay=$overlay pairing=content"
