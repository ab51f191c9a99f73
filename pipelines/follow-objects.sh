#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: follow-objects.sh MASK VIDEO [OUTPUT [STYLE]]
#
# Follows the objects that are painted in MASK, each in one colour on black or on nothing, from the
# first frame of VIDEO on. Prints when one is lost. OUTPUT is a video, or numbered images such as
# masks/%05d.png. STYLE is matte, white on black and the default for an OUTPUT, or preview, the
# video with the objects tinted and the default for a window.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 4 "$@"

[[ -f $1 ]] || die "there is no file $1"
output=${3:-}
style=${4:-${output:+matte}}
case ${style:-preview} in
matte) elements=(--no-sound 'cudasuperpixel overlay=matte matte-alpha=false') ;;
preview) elements=('cudasuperpixel overlay=objects') ;;
*) die "$style: the style must be matte or preview" ;;
esac
launch -i "$2" -o "$output" --set "cudasuperpixel.objects-location=$1" "${elements[@]}"
