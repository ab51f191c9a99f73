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
launch -r "$1" -i "$2" --no-output \
  "cudaflip overlay=none pairing=order threshold=$threshold fail-on-threshold=true"
echo "$2 is within $threshold of $1."
