#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: golden-gate.sh GOLDEN RENDER [THRESHOLD]
#
# Fails, with status 1, unless every frame of RENDER has a paired frame in GOLDEN and a mean FLIP error
# of at most THRESHOLD (default: 0.05). Either may be an image or a video. Frames pair by order. It
# also fails if GOLDEN is a file and RENDER has fewer frames.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

threshold=${3:-0.05}
[[ $threshold =~ ^(0|0?\.[0-9]+|1(\.0+)?)$ ]] || die "the threshold must be a number from 0 to 1"
golden=$(video_from "$1")
render=$(video_from "$2")

# count_frames PIPELINE, which ends in a source pad. It outlives Ctrl-C, which gst-launch handles.
count_frames() {
  launch "$1 ! cudavisionwriter location=/dev/fd/3 ! fakesink" 3>&1 >&4 | { trap '' INT && wc -l; }
}
exec 4>&1

rendered=$(count_frames "$golden ! flip.reference $render ! $(progress_of "$2")
  ! cudaflip name=flip overlay=none pairing=order threshold=$threshold fail-on-threshold=true") || exit 1

# cudaflip ends with its main stream, and so never sees the rest of the reference.
if [[ -f $1 ]]; then
  expected=$(count_frames "$golden ! $(progress_of "$1" counting)") || exit 1
  if ((rendered < expected)); then
    echo "$2 has only $rendered of the $expected frames of $1." >&2
    exit 1
  fi
fi
echo "$2 is within $threshold of $1."
