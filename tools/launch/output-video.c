/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video file, with the sound. */
#include "tools/launch/decoder.h"
#include "tools/launch/encoder.h"
#include "tools/launch/fit.h"
#include "tools/launch/output.h"

#define H264_ENCODERS "x264enc nvh264enc openh264enc"
/* Few players take H.264 of more than 8 bits, and x264enc leaves out HDR's metadata. */
#define DEEP_ENCODERS "x265enc " H264_ENCODERS
/* Mono, stereo, 5.1 in two forms, and 7.1. The encoder offers other layouts, and then fails. */
#define AAC_LAYOUTS \
  "audio/x-raw,channels=[1,2];audio/x-raw,channels=6,channel-mask=(bitmask)0x3f;" \
  "audio/x-raw,channels=6,channel-mask=(bitmask)0xc0f;" \
  "audio/x-raw,channels=8,channel-mask=(bitmask)0xc3f"
#define AAC_ENCODER "capsfilter caps=\"" AAC_LAYOUTS "\" ! avenc_aac bitrate=192000"
#define OPUS_ENCODER "opusenc bitrate=160000"

typedef struct
{
  const gchar *extension, *muxer, *video_pad, *sound_pad;
  /* In order of preference. */
  const gchar *encoders, *deep_encoders;
  /* For sound that cannot be copied. */
  const gchar *sound_encoder;
} Container;

static const Container containers[] = {
  { ".mp4", "mp4mux", "video_%u", "audio_%u", H264_ENCODERS, DEEP_ENCODERS, AAC_ENCODER },
  { ".m4v", "mp4mux", "video_%u", "audio_%u", H264_ENCODERS, DEEP_ENCODERS, AAC_ENCODER },
  { ".mov", "qtmux", "video_%u", "audio_%u", H264_ENCODERS, DEEP_ENCODERS, AAC_ENCODER },
  { ".mkv", "matroskamux", "video_%u", "audio_%u", H264_ENCODERS, DEEP_ENCODERS, OPUS_ENCODER },
  { ".ts", "mpegtsmux", "sink_%d", "sink_%d", H264_ENCODERS, DEEP_ENCODERS, AAC_ENCODER },
  { ".webm", "webmmux", "video_%u", "audio_%u", "vp8enc vp9enc", "vp9enc vp8enc", OPUS_ENCODER },
  { ".avi", "avimux", "video_%u", "audio_%u", "jpegenc", "jpegenc",
      "capsfilter caps=audio/x-raw,format=S16LE,channels=[1,2]" },
};

typedef struct
{
  LaunchOutput parent;

  const Container *container;
  LaunchStagedFile *file;
  /* Owned by the bin. The queue's first pair of pads is the video's. */
  GstElement *queue, *muxer;
  gboolean has_sound;
  /* Of the coded frames so far: how much later the first is shown than decoded, and the end of the
   * last one shown. */
  GstClockTimeDiff reorder_delay;
  GstClockTime shown_end;
  /* What the muxer gets for the frame that is in the parser. */
  GstClockTime duration;
} VideoFile;

/* AVI has no timestamps: a frame's place gives its time. */
static gboolean
is_avi (const VideoFile *self)
{
  return g_str_equal (self->container->muxer, "avimux");
}

static gboolean
is_mp4 (const VideoFile *self)
{
  return launch_is_element (self->muxer, "mp4mux") || launch_is_element (self->muxer, "qtmux");
}

static GstCaps *
get_muxer_caps (const VideoFile *self, const gchar *pad)
{
  return gst_pad_template_get_caps (gst_element_get_pad_template (self->muxer, pad));
}

/* Returns the queue's sink pad for a new track. */
static GstPad *
add_track (VideoFile *self, const gchar *muxer_pad)
{
  GstPad *sink = gst_element_request_pad_simple (self->queue, "sink_%u");
  g_autofree gchar *src = g_strconcat ("src", strchr (GST_PAD_NAME (sink), '_'), NULL);

  gst_element_link_pads_full (self->queue, src, self->muxer, muxer_pad, GST_PAD_LINK_CHECK_NOTHING);
  return sink;
}

static gboolean
can_copy_sound (const VideoFile *self, const GstCaps *caps)
{
  g_autoptr (GstCaps) allowed = get_muxer_caps (self, self->container->sound_pad);
  g_autoptr (GstCaps) codec = gst_caps_copy (caps);

  /* GStreamer 1.22 writes the header of Opus in MP4 in the wrong byte order, so that players skip
   * the start. */
  if (is_mp4 (self) && gst_structure_has_name (gst_caps_get_structure (caps, 0), "audio/x-opus"))
    return FALSE;
  /* The parser converts between AAC's framings. */
  gst_structure_remove_field (gst_caps_get_structure (codec, 0), "stream-format");
  return !is_avi (self) && gst_caps_can_intersect (codec, allowed);
}

static GstElement *
video_file_add_sound (LaunchOutput *output, GstCaps *caps, GError **error)
{
  VideoFile *self = (VideoFile *) output;
  const gboolean copies = can_copy_sound (self, caps);
  const gboolean is_framed =
      gst_structure_has_field (gst_caps_get_structure (caps, 0), "stream-format");
  g_autofree gchar *description = copies
      ? g_strdup (is_framed ? launch_find_parser (caps) : "identity")
      : g_strconcat ("audioconvert ! audioresample ! ",
            is_avi (self) ? "identity single-segment=true ! audiorate tolerance=40000000 ! " : "",
            self->container->sound_encoder, NULL);
  GstElement *last = launch_add (output->bin, description, error);

  if (!last)
    return NULL;

  g_autoptr (GstPad) track = add_track (self, self->container->sound_pad);
  g_autoptr (GstPad) src = gst_element_get_static_pad (last, "src");
  gst_pad_link_full (src, track, GST_PAD_LINK_CHECK_NOTHING);
  launch_output_trim_sound (output, g_list_last (self->queue->srcpads)->data);
  self->has_sound = TRUE;
  return copies ? last : launch_add_sound_decoder (output->bin, last, error);
}

static GstElement *
make_encoder (const VideoFile *self, gboolean deep, GError **error)
{
  const LaunchOptions *options = self->parent.options;
  const gchar *names = deep ? self->container->deep_encoders : self->container->encoders;
  g_autofree gchar *description =
      options->encoder ? g_strdup (options->encoder) : launch_encoder_pick (names, deep);

  if (description)
    return launch_encoder_new (description, options->quality, error);
  launch_fail (error, LAUNCH_FAILED, _ ("%s needs one of GStreamer's elements %s"),
      self->parent.name, names);
  return NULL;
}

static GstPadProbeReturn
note_times (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  VideoFile *self = data;
  const GstBuffer *frame = info->data;

  self->duration = frame->duration;
  if (!GST_BUFFER_PTS_IS_VALID (frame) || !GST_BUFFER_DTS_IS_VALID (frame) ||
      !GST_BUFFER_DURATION_IS_VALID (frame) || !is_mp4 (self))
    return GST_PAD_PROBE_OK;
  if (self->shown_end == 0)
    self->reorder_delay = GST_CLOCK_DIFF (frame->dts, frame->pts);
  self->shown_end = MAX (self->shown_end, frame->pts + frame->duration);

  /* MP4's muxer ends the track with the last frame decoded. If frames are reordered and come at
   * uneven times, as in a screen recording, that would hide the last ones shown. */
  const GstClockTimeDiff rest = GST_CLOCK_DIFF (frame->dts, self->shown_end) - self->reorder_delay;
  if (rest > 0)
    self->duration = (GstClockTime) rest;
  return GST_PAD_PROBE_OK;
}

/* After the parser, which gives a frame a nanosecond if the rate is variable. */
static GstPadProbeReturn
set_duration (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  info->data = gst_buffer_make_writable (info->data);
  GST_BUFFER_DURATION (info->data) = ((VideoFile *) data)->duration;
  return GST_PAD_PROBE_OK;
}

static gboolean
link_encoder (VideoFile *self, GstElement *encoder, GError **error)
{
  GstElement *bin = self->parent.bin;
  g_autoptr (GstPad) src = gst_element_get_static_pad (encoder, "src");
  g_autoptr (GstCaps) coded = gst_pad_get_pad_template_caps (src);
  const gboolean needs_parser =
      g_str_has_prefix (gst_structure_get_name (gst_caps_get_structure (coded, 0)), "video/x-h26");
  GstElement *parser =
      launch_add (bin, needs_parser ? launch_find_parser (coded) : "identity", error);
  const gchar *before = is_avi (self) && self->has_sound
      ? "queue max-size-buffers=2 ! identity single-segment=true ! videorate"
      : "queue max-size-buffers=2 max-size-bytes=0";
  GstElement *queue = parser ? launch_add (bin, before, error) : NULL;

  if (!queue)
    return FALSE;
  gst_pad_add_probe (src, GST_PAD_PROBE_TYPE_BUFFER, note_times, self, NULL);
  gst_pad_add_probe (parser->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, set_duration, self, NULL);
  gst_element_sync_state_with_parent (encoder);
  return gst_element_link_pads_full (
             parser, "src", self->queue, "sink_0", GST_PAD_LINK_CHECK_NOTHING) &&
      launch_link (encoder, parser, error) && launch_link (queue, encoder, error) &&
      launch_link (self->parent.first, queue, error);
}

static GstCaps *
start_encoding (const GstCaps *picture, gpointer data, GError **error)
{
  VideoFile *self = data;
  GstVideoInfo info;

  gst_video_info_from_caps (&info, picture);
  if (is_avi (self) && info.fps_n == 0) {
    launch_fail (error, LAUNCH_BAD_ARGUMENT,
        _ ("%s: AVI needs a fixed frame rate, and the input has none. Use .mkv"),
        self->parent.name);
    return NULL;
  }

  GstElement *encoder = make_encoder (self, launch_caps_are_deep (picture), error);
  if (!encoder)
    return NULL;
  gst_bin_add (GST_BIN (self->parent.bin), encoder);
  return link_encoder (self, encoder, error) ? launch_encoder_choose_caps (encoder, picture, error)
                                             : NULL;
}

/* So that a mistake shows before the input is opened. */
static gboolean
check_encoder (const VideoFile *self, GError **error)
{
  g_autoptr (GstElement) encoder = make_encoder (self, FALSE, error);

  if (!encoder)
    return FALSE;
  g_object_ref_sink (encoder);

  g_autoptr (GstCaps) allowed = get_muxer_caps (self, self->container->video_pad);
  g_autoptr (GstCaps) coded =
      gst_caps_make_writable (gst_pad_get_pad_template_caps (encoder->srcpads->data));
  gst_structure_remove_all_fields (gst_caps_get_structure (coded, 0));
  return gst_caps_can_intersect (coded, allowed) ||
      launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("%s cannot hold the video of %s"),
          self->parent.name, GST_OBJECT_NAME (gst_element_get_factory (encoder)));
}

static gboolean
open_file (VideoFile *self, LaunchFiles *files, GError **error)
{
  LaunchOutput *output = &self->parent;
  GstElement *sink;

  /* A multiqueue grows while another of its tracks is empty. So the muxer never waits in vain,
   * however long the elements and the encoder hold frames back, and however late the sound starts.
   */
  if (!launch_files_add_output (files, output->name, error) ||
      !(self->queue =
              launch_add (output->bin, "multiqueue max-size-bytes=0 max-size-time=0", error)) ||
      !(self->muxer = launch_add (output->bin, self->container->muxer, error)) ||
      !(sink = launch_add (output->bin, "filesink async=false", error)) ||
      !launch_link (self->muxer, sink, error) || !check_encoder (self, error) ||
      !(self->file = launch_staged_file_new (output->name, error)))
    return FALSE;

  g_object_set (sink, "location", self->file->path, NULL);
  gst_object_unref (add_track (self, self->container->video_pad));
  output->first = launch_fit_new (start_encoding, self, FALSE);
  return gst_bin_add (GST_BIN (output->bin), output->first);
}

static gboolean
video_file_commit (LaunchOutput *output, GError **error)
{
  return launch_staged_file_commit (((VideoFile *) output)->file, error);
}

static void
video_file_keep (LaunchOutput *output)
{
  launch_staged_file_keep (((VideoFile *) output)->file);
}

static void
video_file_clear (LaunchOutput *output)
{
  g_clear_pointer (&((VideoFile *) output)->file, launch_staged_file_free);
}

LaunchOutput *
launch_video_file_new (const LaunchOutput *base, LaunchFiles *files, GError **error)
{
  static const LaunchOutputClass klass = { video_file_add_sound, video_file_commit, video_file_keep,
    video_file_clear };
  VideoFile *self = g_new0 (VideoFile, 1);
  g_autoptr (GString) extensions = g_string_new (NULL);

  self->parent = *base;
  self->parent.klass = &klass;
  for (gsize i = 0; i < G_N_ELEMENTS (containers); i++) {
    g_string_append_printf (extensions, "%s, ", containers[i].extension);
    if (launch_has_extension (base->name, containers[i].extension))
      self->container = &containers[i];
  }
  if (self->container)
    open_file (self, files, error);
  else
    launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("%s: the name must end in %s.png or .jpg"),
        base->name, extensions->str);
  return &self->parent;
}
