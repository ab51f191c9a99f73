#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: golden-gate.sh GOLDEN RENDER [THRESHOLD]
#
# Fails, with status 1, unless every frame of RENDER has a partner in GOLDEN and a mean FLIP error
# of at most THRESHOLD (default: 0.05). Either may be an image or a video. Frames pair by order.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

threshold=${3:-0.05}
[[ $threshold =~ ^(0|0?\.[0-9]+|1(\.0+)?)$ ]] || die "the threshold must be a number from 0 to 1"
golden=$(video_from "$1")
render=$(video_from "$2")

launch "$render ! $(progress_of "$2") ! cudaflip name=flip overlay=none pairing=order
  threshold=$threshold fail-on-threshold=true ! fakesink $golden ! flip.reference" || exit 1
echo "$2 is within $threshold of $1."
