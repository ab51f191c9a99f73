#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: demo.sh PROGRAMS FOLDER [VIDEO]
#
# What `./bootstrap demo` runs: superpixel borders and keypoints on VIDEO, else on a camera, else on
# a generated scene. Without a display, five seconds go into a video in FOLDER. PROGRAMS is the build
# folder.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/../common.sh"
check_arguments 2 3 "$@"
CUDAVISION_LAUNCH=$1/tools/cudavision-launch

options=(--stats --quiet 'cudasuperpixel ! cudasift')
if [[ -z ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
  output=$(realpath -- "$2")/demo.webm
  for ((number = 2; ; number++)); do
    [[ -e $output ]] || break
    output=${output%/*}/demo-$number.webm
  done
  options+=(-o "$output" --frames 150)
fi

if (($# == 3)); then
  echo "Input: $3"
  launch -i "$3" "${options[@]}"
elif [[ -r /dev/video0 ]]; then
  echo "Input: the camera /dev/video0"
  launch -i /dev/video0 "${options[@]}"
else
  echo "Input: a generated scene, as there is no camera"
  launch -i <("$1/pipelines/demo/play-scene") "${options[@]}"
fi
[[ -z ${output:-} ]] || echo "There is no display, so the video is in $output"
