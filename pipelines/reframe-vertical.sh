#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: reframe-vertical.sh VIDEO [OUTPUT [RATIO]]
#
# Crops VIDEO to the largest window of RATIO (default 9:16), which follows where a viewer will look.
# The picture goes to a window or into the file OUTPUT. It looks 30 frames ahead, unless it shows a
# camera or a stream in a window.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 1 3 "$@"

ratio=${3:-9:16}
[[ $ratio =~ ^[1-9][0-9]?[:/][1-9][0-9]?$ ]] || die "$ratio: the ratio must be like 9:16, of 1 to 99"
lookahead=30
[[ -n ${2:-} || -f $1 ]] || lookahead=0
launch -i "$1" -o "${2:-}" \
  "cudasaliency overlay=none ! cudareframe aspect-ratio=${ratio/://} lookahead=$lookahead"
