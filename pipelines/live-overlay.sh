#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: live-overlay.sh VIDEO [OUTPUT]
#
# Draws superpixel borders and SIFT keypoints on VIDEO, in a window or into the file OUTPUT.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 1 2 "$@"

launch -i "$1" -o "${2:-}" 'cudasuperpixel ! cudasift'
