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
launch "$input ! parsebin ! mux.video_0 matroskamux name=mux streamable=true
  ! $(progress_of "$1") ! tcpclientsink host=$(quoted "$2") port=$3 sync=false"
