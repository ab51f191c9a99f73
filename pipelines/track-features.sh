#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: track-features.sh VIDEO [OUTPUT]
#
# Follows SIFT keypoints through VIDEO and draws their trails, in a window or into the file OUTPUT.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 1 2 "$@"

launch -i "$1" -o "${2:-}" 'cudasift overlay=none ! cudamatch model=none overlay=tracks'
