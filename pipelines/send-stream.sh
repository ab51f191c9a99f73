#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: send-stream.sh VIDEO HOST PORT
#
# Sends VIDEO over TCP, without decoding it, to a host where receive-stream.sh is waiting.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 3 3 "$@"

launch -i "$1" -o "tcp://$2:$3"
