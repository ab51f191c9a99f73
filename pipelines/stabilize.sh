#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: stabilize.sh VIDEO [OUTPUT]
#
# Takes the shake out of VIDEO, in a window or into the file OUTPUT. It looks 30 frames ahead, unless
# it shows a camera or a stream in a window.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 1 2 "$@"

lookahead=30
[[ -n ${2:-} || -f $1 ]] || lookahead=0
launch -i "$1" -o "${2:-}" "cudastabilize lookahead=$lookahead"
