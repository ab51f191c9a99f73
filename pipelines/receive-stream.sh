#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: receive-stream.sh ADDRESS PORT RESULTS
#
# Waits for one video from send-stream.sh, on this host's ADDRESS. Finds its superpixels, keypoints
# and matches, and saves them in the JSON Lines file RESULTS. Anyone who can reach the port may send.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 3 3 "$@"

[[ -n $1 && -n $3 ]] || die "the address and the file of results need names"
launch -i "tcp://$1:$2?listen" --results "$3" "$analysis"
