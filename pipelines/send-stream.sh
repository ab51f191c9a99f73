#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: send-stream.sh VIDEO HOST PORT
#
# Sends VIDEO over TCP, without decoding it, to a host where receive-stream.sh is waiting.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 3 3 "$@"

check_port "$3"
input=$(source_of "$1")
# parsebin takes whichever stream starts first, which may be a camera's sound.
[[ $1 != rtsp*://* ]] || input+=" ! application/x-rtp,media=video"
# parsebin frames H.264 and H.265 for the preferred decoder, and NVDEC's framing is not Matroska's.
reframe=identity
if has_element switchbin; then
  reframe="switchbin num-paths=3 path0::caps=video/x-h264 path0::element=h264parse
    path1::caps=video/x-h265 path1::element=h265parse path2::caps=ANY path2::element=identity"
fi
launch "$input ! parsebin ! $reframe ! mux.video_0 matroskamux name=mux streamable=true
  ! $(progress_of "$1") ! tcpclientsink host=$(quoted "$2") port=$3 sync=false"
