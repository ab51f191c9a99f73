#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: find-logo.sh IMAGE VIDEO [OUTPUT]
#
# Looks for IMAGE, such as a logo or a book's cover, in VIDEO. Prints when it is found and lost, and
# draws its outline, in a window or into the file OUTPUT.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

# Picks the changes out of the JSON lines. It outlives Ctrl-C, which gst-launch handles.
print_changes() {
  local line was=false fields='"pts":([0-9]+|null),.*"found":(true|false)'
  local -A change=([true]=found [false]=lost)
  trap '' INT
  while read -r line; do
    if [[ $line =~ $fields && ${BASH_REMATCH[2]} != "$was" ]]; then
      local milliseconds=$((${BASH_REMATCH[1]/null/0} / 1000000))
      was=${BASH_REMATCH[2]}
      printf '%s at %d.%03d s\n' "${change[$was]}" $((milliseconds / 1000)) $((milliseconds % 1000))
    fi
  done
}

[[ -f $1 ]] || die "there is no file $1"
input=$(video_from "$2")
output=$(video_to "${3:-}" "$1" "$2")
launch "$input ! $(progress_of "$2") ! cudasift overlay=none
  ! cudamatch reference-location=$(quoted "$1") window=0 overlay=outline+matches
  ! cudavisionwriter location=/dev/fd/3 ! $output" 3>&1 >&2 | print_changes
