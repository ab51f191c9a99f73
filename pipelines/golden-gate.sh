#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: golden-gate.sh [--report PAGE.html] GOLDEN RENDER [THRESHOLD]
#
# Fails, with status 1, unless RENDER has the size and the frames of GOLDEN, each with a mean FLIP
# error of at most THRESHOLD (default: 0.05) and no spot above five times that, or 0.25 if that is
# more. Either may be an image or a video. Frames pair by order. The report is written for a failure.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
take_options "$@"
set -- "${arguments[@]}"
check_arguments 2 3 "$@"

threshold=${3:-0.05}
[[ $threshold =~ ^(0|0?\.[0-9]+|1(\.0+)?)$ ]] || die "the threshold must be a number from 0 to 1"
launch -r "$1" -i "$2" --no-output "${report[@]}" \
  "cudaflip overlay=none pairing=order threshold=$threshold fail-on-threshold=true"
echo "$2 is within $threshold of $1."
