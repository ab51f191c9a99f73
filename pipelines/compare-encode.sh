#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: compare-encode.sh SOURCE ENCODED [OUTPUT]
#
# Scores each frame of the video ENCODED against its SOURCE with FLIP, and prints the mean error and
# the worst frame. OUTPUT is a .jsonl file for every frame's scores, or a video for the heat map.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

# Sums up the JSON lines. It outlives Ctrl-C, which gst-launch handles.
summarise() {
  trap '' INT
  tee "$scores" | LC_ALL=C awk '
    function field(name) {
      match($0, "\"" name "\":[^,}]*")
      return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 3) + 0
    }
    !/^[{]/ { next }
    !/"flip":/ { unpaired++; next }
    {
      mean = field("mean")
      sum += mean
      if (!compared++ || mean > worst) {
        worst = mean
        frame = field("frame")
        seconds = field("pts") / 1e9
      }
    }
    END {
      printf "Frames compared: %d. Unpaired: %d.\n", compared, unpaired
      if (!compared) exit 1
      printf "Mean error: %.6f\n", sum / compared
      printf "Worst: %.6f in frame %d, at %.3f s\n", worst, frame, seconds
    }'
}

source=$(video_from "$1")
encoded=$(video_from "$2")
scores=/dev/null overlay=none output=fakesink
if [[ ${3:-} == *.jsonl ]]; then
  scores=$3
elif [[ -n ${3:-} ]]; then
  overlay=heatmap
  output=$(video_to "$3" "$1" "$2")
fi
launch "$encoded ! $(progress_of "$2") ! cudaflip name=flip overlay=$overlay
  ! cudavisionwriter location=/dev/fd/3 ! $output $source ! flip.reference" 3>&1 >&2 | summarise
