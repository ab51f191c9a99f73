#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: export-colmap.sh VIDEO FOLDER [RATE]
#
# Saves RATE frames a second (default 3) of VIDEO into the new FOLDER, each with its SIFT features
# and its matches with the 8 frames before. Then prints the commands that COLMAP reconstructs the
# scene with.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

rate=${3:-3}
[[ $rate =~ ^[1-9][0-9]{0,3}$ ]] || die "$rate: the rate must be a whole number from 1 to 9999"
[[ -n $2 ]] || die "the folder needs a name"
[[ ! -d $2 || -z $(ls -A -- "$2") ]] || die "$2 is not empty"
input=$(video_from "$1")

# RATE, or a slower video's own.
rates="video/x-raw(ANY),framerate=$rate/1;video/x-raw(ANY),framerate=[1/1000,$rate/1]"
# COLMAP has no use for a repeated frame. With drop-only, GStreamer 1.22 fails on a video of no fixed
# rate. Without it, repeats are flagged as gaps, except the one that 1.28 adds at the end.
if has_no_timestamps "$1"; then
  echo "$1 has no timestamps, so every frame is saved." >&2
  thin=identity
elif has_element videorate 1.26; then
  thin="videorate skip-to-first=true drop-only=true ! $rates"
else
  thin="videorate skip-to-first=true ! identity drop-buffer-flags=gap ! $rates"
fi
launch "$input ! $(progress_of "$1") ! $thin
  ! cudasift overlay=none ! cudamatch window=8 model=none overlay=none
  ! cudavisionwriter colmap-location=$(quoted "$2") ! fakesink"

cat <<END
To reconstruct the scene:
  cd $(printf %q "$2") && mkdir sparse
  colmap feature_importer --database_path scene.db --image_path images --import_path features --ImageReader.single_camera 1
  colmap matches_importer --database_path scene.db --match_list_path matches.txt --match_type raw --SiftMatching.use_gpu 0
  colmap mapper --database_path scene.db --image_path images --output_path sparse
END
