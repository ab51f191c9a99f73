# shellcheck shell=bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# What the scripts in this folder share. Each piece of a pipeline is a string in gst-launch's syntax.

set -euo pipefail

# In a checkout, use the plugin that ./bootstrap built.
built_plugin=$(dirname "${BASH_SOURCE[0]}")/../build/gst/.libs
if [[ -d $built_plugin && -z ${GST_PLUGIN_PATH:-} ]]; then
  export GST_PLUGIN_PATH=$built_plugin
fi
nvdec_first=nvh264dec:MAX,nvh265dec:MAX,nvvp9dec:MAX,nvav1dec:MAX
export GST_PLUGIN_FEATURE_RANK=${GST_PLUGIN_FEATURE_RANK:-$nvdec_first}

die() {
  echo "$(basename "$0"): $*" >&2
  exit 2
}

# The script's opening comment is its help.
print_help() {
  sed -n '2,/^$/{/SPDX/d; s/^# \{0,1\}//p}' "$0"
  echo
  echo "A video is a file, a camera such as /dev/video0, or an address such as rtsp://host/path."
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

# has_element NAME [VERSION]. Given no version, gst-inspect would want at least GStreamer's own.
has_element() {
  gst-inspect-1.0 --exists --atleast-version="${2:-0.0}" "$1"
}

# Any text as a property's value.
quoted() {
  local text=${1//\\/\\\\}
  printf '"%s"' "${text//\"/\\\"}"
}

check_port() {
  if [[ ! $1 =~ ^[1-9][0-9]{0,4}$ ]] || (($1 > 65535)); then
    die "$1: the port must be a number from 1 to 65535"
  fi
}

# A file, camera or address, undecoded. Assign its output to a variable, so that a bad input ends
# the script.
source_of() {
  if [[ $1 == /dev/video* || $1 == /dev/v4l/* ]]; then
    [[ -e $1 ]] || die "there is no camera $1"
    echo "v4l2src device=$(quoted "$1")"
  elif [[ $1 == *://* ]]; then
    echo "urisourcebin uri=$(quoted "$1")"
  else
    [[ -f $1 ]] || die "there is no file $1"
    echo "filesrc location=$(quoted "$1")"
  fi
}

decoded='caps="video/x-raw(ANY)" expose-all-streams=false ! videoconvert'

# gst-launch, killed if it outstays an error: it misses one that comes before its main loop starts.
gst_launch_watched() {
  { (echo "$BASHPID" >&2 && exec gst-launch-1.0 "$@") 2>&1 >&8 | kill_after_error >&2; } 8>&1
}

# Reads a process number, then passes on that process's errors.
kill_after_error() {
  local process line patience=() status
  read -r process
  while IFS= read -r "${patience[@]}" line || { status=$? && false; }; do
    printf '%s\n' "$line"
    [[ $line != *'(): /GstPipeline:'* ]] || patience=(-t 2)
  done
  ((status <= 128)) || kill "$process"
}

# try_frames COUNT RUNNER... PIPELINE, before any output is opened, and so emptied. For so few, NVDEC
# is the slowest to start. PIPELINE has no queue: when the sink stops, one can hang on a query.
try_frames() {
  local gst_launch=gst_launch_watched
  GST_PLUGIN_FEATURE_RANK=${nvdec_first//MAX/MARGINAL} "${@:2:$#-2}" \
    "${!#} ! fakesink silent=false num-buffers=$1"
}

# file_starts_with VIDEO TEXT: whether gst-launch prints TEXT of the caps or the first two frames.
file_starts_with() {
  [[ -f $1 ]] || return
  try_frames 2 run_pipeline --verbose "$(source_of "$1") ! decodebin $decoded" 2>/dev/null |
    grep -F GstFakeSink | grep -F "$2" >/dev/null
}

has_no_fixed_rate() {
  file_starts_with "$1" 'framerate=(fraction)0/1'
}

has_no_timestamps() {
  file_starts_with "$1" 'pts: none, duration: none'
}

# The same as source_of, decoded.
frames_from() {
  local source tags turned=': (flip-rotate-0|(flip-)?rotate-(90|180|270))'
  source=$(source_of "$1") || exit
  case $source in
    v4l2src*) source+=" ! decodebin $decoded" ;;
    urisourcebin*)
      source="uridecodebin uri=$(quoted "$1") $decoded"
      # Other protocols may listen for a sender, who would not call twice.
      [[ ! $1 =~ ^(rtsp|http|file) ]] || try_frames 1 run_to_end "$source" >/dev/null ||
        die "cannot read video from $1"
      ;;
    *)
      source+=" ! decodebin $decoded"
      tags=$(try_frames 1 run_pipeline --tags "$source" 2>/dev/null) ||
        die "$1 has no video that GStreamer can decode"
      # videoflip takes frames off the GPU, so only a file that needs it gets it. videoscale bridges
      # the caps that it sends before it has seen the tag.
      if [[ $tags =~ $turned ]]; then
        source+=" ! $(to_system_memory) ! videoflip video-direction=auto ! videoscale ! videoconvert"
      fi
      ;;
  esac
  echo "$source"
}

# with_queue FRAMES, which are from frames_from. A camera's late frames are dropped.
with_queue() {
  if [[ $1 == v4l2src* ]]; then
    echo "$1 ! queue max-size-buffers=1 leaky=downstream"
  else
    echo "$1 ! queue"
  fi
}

video_from() {
  local frames
  frames=$(frames_from "$1") || exit
  with_queue "$frames"
}

# progress_of VIDEO [LABEL]: prints the position every two seconds if the video is a file.
progress_of() {
  if [[ -f $1 ]] && has_element progressreport; then
    echo "progressreport name=${2:-progress} update-freq=2"
  else
    echo identity
  fi
}

# The analysis of the scripts that spread streams, saved in the JSON Lines file $1.
analysis_to() {
  echo "cudasuperpixel overlay=none ! cudasift overlay=none ! cudamatch overlay=none" \
    "! cudavisionwriter location=$(quoted "$1") ! fakesink"
}

# Brings frames to system memory, in whatever format comes next.
to_system_memory() {
  if has_element cudadownload; then
    echo "cudadownload ! video/x-raw ! videoconvert"
  else
    echo videoconvert
  fi
}

# video_to OUTPUT INPUT...: an .mp4, .mkv, .webm or .avi file, or with an empty OUTPUT a window.
# The last INPUT is the video that goes there. Assign its output to a variable.
video_to() {
  local output=$1 caps=video/x-raw,format=I420 encoder input
  for input in "${@:2}"; do
    [[ ! $output -ef $input ]] || die "$output is also an input"
  done
  case $output in
    "")
      [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]] || die "there is no display: name an output file"
      echo "$(to_system_memory) ! autovideosink"
      return
      ;;
    *.mp4) encoder="x264enc speed-preset=veryfast ! mp4mux" ;;
    *.mkv) encoder="x264enc speed-preset=veryfast ! matroskamux" ;;
    *.webm) encoder="vp8enc deadline=1 target-bitrate=8000000 ! webmmux" ;;
    *.avi)
      ! has_no_fixed_rate "${!#}" || die "$output: AVI needs a fixed frame rate, and ${!#} has none. Use .mkv"
      # JPEG is full-range BT.601, whatever its input says.
      encoder="jpegenc ! avimux" caps+=,colorimetry=1:4:7:1
      ;;
    *) die "$output: the name must end in .mp4, .mkv, .webm or .avi" ;;
  esac
  has_element "${encoder%% *}" || die "$output needs GStreamer's ${encoder%% *} element"
  # H.264 needs even sides.
  [[ $encoder != x264enc* ]] || encoder="videoscale ! video/x-raw,width=[2,16384,2],height=[2,16384,2] ! $encoder"
  echo "$(to_system_memory) ! $caps ! $encoder ! filesink location=$(quoted "$output")"
}

# run_pipeline [FLAG...] PIPELINE
run_pipeline() {
  local flags=("${@:1:$#-1}") words=() rest=${!#}
  # gst-launch escapes the spaces within an argument, so it must get the words one by one.
  local token='^[[:space:]]*(([^[:space:]"]|"([^"\\]|\\.)*")+)(.*)$'
  while [[ $rest =~ $token ]]; do
    words+=("${BASH_REMATCH[1]}")
    rest=${BASH_REMATCH[4]}
  done
  "${gst_launch:-gst-launch-1.0}" "${flags[@]}" "${words[@]}"
}

# Of what gst-launch prints, keeps the plugin's warnings, which --quiet would hide, the progress and
# JSON lines. It outlives Ctrl-C, which gst-launch handles.
drop_chatter() {
  local line
  trap '' INT
  while IFS= read -r line; do
    case $line in
      '{'* | *\ \(??:??:??\):\ *) printf '%s\n' "$line" ;;
      *'(): '*) ;;
      */GstPipeline:*/GstCuda*) printf '%s\n' "$line" >&2 ;;
    esac
  done
}

# Whether the only errors in the file $1 are rtspsrc's when it cannot pause a stream that is over.
only_rtsp_pause_failed() {
  grep -q 'gst_rtspsrc_pause ()' "$1" &&
    ! grep '(): /GstPipeline:' "$1" | grep -Ev 'gst_rtspsrc_(pause|try_send) \(\)' >/dev/null
}

# run_to_end PIPELINE. Ctrl-C ends the stream properly, so that files are complete.
run_to_end() {
  local errors status=0
  errors=$(mktemp)
  { run_pipeline --eos-on-shutdown "$1" 2>&1 >&9 | tee --ignore-interrupts "$errors" >&2; } 9>&1 |
    drop_chatter || status=$?
  ! only_rtsp_pause_failed "$errors" || status=0
  rm -f "$errors"
  return "$status"
}

launch() {
  has_element cudavisionwriter || die "GStreamer does not find the cudavision plugin: run ./bootstrap build"
  run_to_end "$1"
}
