# shellcheck shell=bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# What the scripts in this folder share: their help, and the way to cudavision-launch.

set -euo pipefail

# In a checkout, use what ./bootstrap built. Once installed, use the program under the same prefix.
here=$(dirname "$(realpath -- "${BASH_SOURCE[0]}")")
if [[ -d $here/../build/gst/.libs && -z ${GST_PLUGIN_PATH:-} ]]; then
  export GST_PLUGIN_PATH=$here/../build/gst/.libs
fi
script_name=${0##*/}

die() {
  echo "$script_name: $*" >&2
  exit 2
}

# The script's opening comment is its help.
print_help() {
  sed -n '2,/^$/{/SPDX/d; s/^# \{0,1\}//p}' "$0"
  echo
  echo "A video is a file, a folder of images, a camera such as /dev/video0, or an address such as"
  echo "rtsp://host/path."
}

# check_arguments FEWEST MOST "$@"
check_arguments() {
  local fewest=$1 most=$2 argument
  shift 2
  for argument in "$@"; do
    if [[ $argument == --help || $argument == -h ]]; then
      print_help
      exit 0
    fi
  done
  if (($# < fewest || $# > most)); then
    print_help >&2
    exit 2
  fi
}

# take_options "$@": puts the arguments in $arguments, but for --report FILE, which goes to $report.
take_options() {
  arguments=() report=()
  while (($# > 0)); do
    case $1 in
      --report=*) set -- --report "${1#*=}" "${@:2}" ;;
      --report)
        [[ -n ${2:-} ]] || die "--report needs a file name"
        # shellcheck disable=SC2034
        report=(--report "$2")
        shift 2
        ;;
      *) arguments+=("$1") && shift ;;
    esac
  done
}

check_new_folder() {
  [[ -n $1 ]] || die "the folder needs a name"
  [[ ! -d $1 || -z $(ls -A -- "$1") ]] || die "$1 is not empty"
}

# start ARGUMENT...: runs cudavision-launch in the background, under the script's name.
launched=()
start() {
  local program
  program=$(PATH=$here/../build/tools:$here/../../../bin:$PATH command -v "${CUDAVISION_LAUNCH:-cudavision-launch}") ||
    die "cudavision-launch is not installed: run ./bootstrap build"
  (exec -a "$script_name" "$program" "$@") <&0 &
  launched+=($!)
}

# Waits for all that was started. A signal to the script makes them finish their files.
finish() {
  local process status worst=0
  trap 'kill "${launched[@]}" 2>/dev/null || true' INT TERM
  for process in "${launched[@]}"; do
    # A signal cuts the wait short.
    while kill -0 "$process" 2>/dev/null; do wait "$process" || true; done
    wait "$process" && status=0 || status=$?
    worst=$((status > worst ? status : worst))
  done
  trap - INT TERM
  launched=()
  return "$worst"
}

launch() {
  start "$@"
  finish
}

# What the scripts that spread streams run on each.
# shellcheck disable=SC2034
analysis='cudasuperpixel overlay=none ! cudasift overlay=none ! cudamatch overlay=none'
