#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Usage: spread-over-gpus.sh FOLDER VIDEO...
#
# Finds superpixels, keypoints and matches in all VIDEOs at once, and saves the results as
# FOLDER/1.jsonl, 2.jsonl and so on. The videos are dealt out to the GPUs in CUDA_VISIBLE_DEVICES,
# else to all GPUs, with one process for each GPU.

# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
check_arguments 2 1000 "$@"

folder=$1
shift
[[ -n $folder ]] || die "the folder needs a name"
[[ ! -d $folder || -z $(ls -A -- "$folder") ]] || die "$folder is not empty"
IFS=, read -ra gpus <<<"${CUDA_VISIBLE_DEVICES-$(nvidia-smi -L 2>/dev/null | grep -oE 'GPU-[0-9a-f-]+' | paste -sd,)}"
((${#gpus[@]} > 0)) || gpus=("")

pipelines=()
for ((number = 1; number <= $#; number++)); do
  gpu=$(((number - 1) % ${#gpus[@]}))
  input=$(video_from "${!number}")
  pipelines[gpu]+=" $input ! $(progress_of "${!number}" "video-$number") ! $(analysis_to "$folder/$number.jsonl")"
  echo "$folder/$number.jsonl: ${!number}${gpus[gpu]:+ on GPU ${gpus[gpu]}}"
done
mkdir -p -- "$folder"

# Each process sees one GPU, so its decoders use that one too. Ctrl-C is for gst-launch to handle.
trap '' INT
processes=() status=0
for gpu in "${!pipelines[@]}"; do
  CUDA_VISIBLE_DEVICES=${gpus[gpu]} launch "${pipelines[gpu]}" &
  processes+=($!)
done
for process in "${processes[@]}"; do
  wait "$process" || status=1
done
exit "$status"
