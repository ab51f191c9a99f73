#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: reframe-vertical.sh VIDEO [OUTPUT [RATIO]]
#
# Crops VIDEO to the largest window of RATIO (default 9:16), which follows where a viewer will look.
# The picture goes to a window or into the file OUTPUT, without sound.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 1 3 "$@"

ratio=${3:-9:16}
[[ $ratio =~ ^[1-9][0-9]?[:/][1-9][0-9]?$ ]] || die "$ratio: the ratio must be like 9:16, of 1 to 99"
frames=$(frames_from "$1")
output=$(video_to "${2:-}" "$1")
# cudadownload would drop the crop meta, so it comes first. videocrop accepts P010, then fails on it.
analysis="$(to_system_memory) ! video/x-raw,format={NV12,I420}
  ! cudasaliency overlay=none crop-aspect-ratio=${ratio/://}"

# videocrop takes the window's place from the meta but its size from the caps, so ask one frame.
first=$(try_frames 1 launch "$frames ! $analysis backend=cpu ! cudavisionwriter location=/dev/stdout")
[[ $first =~ \"crop-width\":([0-9]+),\"crop-height\":([0-9]+) ]] || die "$1 has no frames"
width=${BASH_REMATCH[1]} height=${BASH_REMATCH[2]}

# Encoders want even sides.
launch "$(with_queue "$frames") ! $analysis model=gaze crop-meta=true ! videocrop right=-1 bottom=-1
  ! video/x-raw,width=$((width > 1 ? width & ~1 : 1)),height=$((height > 1 ? height & ~1 : 1))
  ! $(progress_of "$1") ! $output"
