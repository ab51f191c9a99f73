#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: compare-encode.sh SOURCE ENCODED [OUTPUT]
#
# Scores each frame of the video ENCODED against its SOURCE with FLIP, and prints the mean error and
# the worst frame. OUTPUT is a .jsonl file for every frame's scores, or a video for the heat map.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

case ${3:-} in
  "") output=(--no-output) overlay=none ;;
  *.[jJ][sS][oO][nN][lL]) output=(--results "$3") overlay=none ;;
  *) output=(-o "$3") overlay=heatmap ;;
esac
launch -r "$1" -i "$2" "${output[@]}" "cudaflip overlay=$overlay"
