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
check_new_folder "$folder"
IFS=, read -ra gpus <<<"${CUDA_VISIBLE_DEVICES-$(nvidia-smi -L 2>/dev/null | grep -oE 'GPU-[0-9a-f-]+' | paste -sd,)}"
((${#gpus[@]} > 0)) || gpus=("")
mkdir -p -- "$folder"

# Each process sees one GPU, so its decoders use that one too.
for ((gpu = 0; gpu < ${#gpus[@]} && gpu < $#; gpu++)); do
  streams=()
  for ((number = gpu + 1; number <= $#; number += ${#gpus[@]})); do
    streams+=(-i "${!number}" --results "$folder/$number.jsonl")
    echo "$folder/$number.jsonl: ${!number}${gpus[gpu]:+ on GPU ${gpus[gpu]}}"
  done
  CUDA_VISIBLE_DEVICES=${gpus[gpu]} start "${streams[@]}" "$analysis"
done
finish
