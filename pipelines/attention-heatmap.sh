#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: attention-heatmap.sh VIDEO [OUTPUT [MODEL]]
#
# Shows where a viewer of VIDEO will look, as a heat map with boxes around the top regions, in a
# window or in the file OUTPUT. MODEL is gaze (the default), which predicts human eye fixations, or
# itti, which finds what stands out. For a window and a MODEL, give "" as OUTPUT.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 1 3 "$@"

[[ ${3:-} =~ ^(gaze|itti)?$ ]] || die "$3: the model must be gaze or itti"
launch -i "$1" -o "${2:-}" "cudasaliency ${3:+model=$3 }overlay=heatmap+regions"
