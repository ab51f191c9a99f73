#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: send-stream.sh VIDEO HOST PORT
#
# Sends VIDEO over TCP, without decoding it, to a host where receive-stream.sh is waiting.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 3 3 "$@"

check_port "$3"
if [[ $1 == rtsp*://* ]]; then
  # parsebin would take whichever stream starts first, which may be the camera's sound.
  coded="video/x-h264;video/x-h265;video/x-vp8;video/x-vp9;video/x-av1;video/mpeg;image/jpeg"
  input="uridecodebin uri=$(quoted "$1") caps=$(quoted "$coded") expose-all-streams=false"
else
  input="$(source_of "$1") ! parsebin"
fi
# parsebin frames H.264 and H.265 for the preferred decoder, and NVDEC's framing is not Matroska's.
reframe=identity
if has_element switchbin; then
  reframe="switchbin num-paths=3 path0::caps=video/x-h264 path0::element=h264parse
    path1::caps=video/x-h265 path1::element=h265parse path2::caps=ANY path2::element=identity"
fi
launch "$input ! $reframe ! mux.video_0 matroskamux name=mux streamable=true
  ! $(progress_of "$1") ! tcpclientsink host=$(quoted "$2") port=$3 sync=false"
