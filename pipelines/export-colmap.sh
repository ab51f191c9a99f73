#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: export-colmap.sh VIDEO FOLDER [RATE]
#
# Saves RATE frames a second (default 3) of VIDEO into the new FOLDER, the sharpest near each
# sampling time, with their SIFT features and their matches with the 8 frames before. Then prints the
# commands that COLMAP reconstructs the scene with.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 3 "$@"

rate=${3:-3}
[[ $rate =~ ^[1-9][0-9]{0,3}$ ]] || die "$rate: the rate must be a whole number from 1 to 9999"
check_new_folder "$2"
launch -i "$1" --sharpest "$rate" --no-output --set "cudavisionwriter.colmap-location=$2" \
  'cudasift overlay=none ! cudamatch window=8 model=none tracking=false overlay=none ! cudavisionwriter'

# COLMAP 3.13 renamed the section.
section=FeatureMatching
[[ $(colmap matches_importer --help 2>&1 || true) != *--SiftMatching.use_gpu* ]] || section=SiftMatching
cat <<END
To reconstruct the scene:
  cd -- $(printf %q "$2") && mkdir sparse
  colmap feature_importer --database_path scene.db --image_path images --import_path features --ImageReader.single_camera 1
  colmap matches_importer --database_path scene.db --match_list_path matches.txt --match_type raw --$section.use_gpu 0
  colmap mapper --database_path scene.db --image_path images --output_path sparse
END
