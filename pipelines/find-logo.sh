#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: find-logo.sh IMAGE VIDEO [OUTPUT]
#
# Looks for IMAGE, such as a logo or a book's cover, in VIDEO. Prints when it is found and lost, and
# draws its outline, in a window or into the file OUTPUT.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

[[ -f $1 ]] || die "there is no file $1"
launch -i "$2" -o "${3:-}" --set "cudamatch.reference-location=$1" \
  'cudasift overlay=none ! cudamatch window=0 tracking=false overlay=outline+matches'
