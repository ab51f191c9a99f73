/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/input.h"

#include "tools/launch/decoder.h"
#include "tools/launch/first-frames.h"
#include "tools/launch/terminal.h"

#include <gst/pbutils/pbutils.h>

/* How long the video waits for a track that was announced, and may never start. */
#define LATE_TRACK_MS 2000
#define DEFAULT_IMAGE_RATE 25
/* By how much an intact file's tracks may fall short of its header. */
#define END_TOLERANCE GST_SECOND

typedef enum
{
  STREAM_VIDEO,
  STREAM_SOUND,
  STREAM_OTHER,
} StreamKind;

typedef struct
{
  StreamKind kind;
  GstPad *pad;
  gulong block;
  /* The sink pad that takes it, if any does. */
  GstPad *consumer;
} Stream;

struct _LaunchInput
{
  gchar *name;
  LaunchInputParams params;
  LaunchSource source;
  /* Owned by the pipeline. */
  GstElement *bin, *queue;

  GMutex lock;
  GPtrArray *streams;
  Stream *video;
  GstBuffer *first_buffer;
  gboolean video_started, all_announced, linked, stopped;
  guint link_timer;
  LaunchInputProgress progress;
  guint64 coded_bytes;
  GstClockTime start;
  /* Of all that has been read, on any track. */
  GstClockTime end;
};

static void
stream_free (gpointer data)
{
  Stream *stream = data;

  gst_object_unref (stream->pad);
  gst_clear_object (&stream->consumer);
  g_free (stream);
}

static StreamKind
classify (const GstCaps *caps)
{
  const gchar *type =
      gst_caps_get_size (caps) ? gst_structure_get_name (gst_caps_get_structure (caps, 0)) : "";

  if (g_str_has_prefix (type, "video/") || g_str_has_prefix (type, "image/"))
    return STREAM_VIDEO;
  return g_str_has_prefix (type, "audio/") ? STREAM_SOUND : STREAM_OTHER;
}

static gboolean
fail_without_video (const LaunchInput *self, GError **error)
{
  if (self->source.header.lacks_index)
    return launch_fail (error, LAUNCH_BAD_ARGUMENT,
        _ ("%s has no video that can be read: it lacks its index, as when a recording or a copy "
           "was not finished"),
        self->name);
  return launch_fail (
      error, LAUNCH_BAD_ARGUMENT, _ ("%s has no video that GStreamer can decode"), self->name);
}

static void
post_no_video (LaunchInput *self)
{
  g_autoptr (GError) error = NULL;

  fail_without_video (self, &error);
  launch_post_error (self->bin, error);
}

static GstPadProbeReturn
discard (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_PAD_PROBE_DROP;
}

/* An unlinked pad can be an error to its source. */
static void
ignore_stream (GstPad *pad)
{
  gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, discard, NULL, NULL);
}

static GstPadProbeReturn
count_bytes (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchInput *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->coded_bytes += gst_buffer_get_size (GST_PAD_PROBE_INFO_BUFFER (info));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
note_end (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchInput *self = data;
  const GstBuffer *buffer = info->data;
  const GstClockTime stamp = GST_BUFFER_PTS_IS_VALID (buffer) ? buffer->pts : buffer->dts;
  const GstClockTime length = GST_BUFFER_DURATION_IS_VALID (buffer) ? buffer->duration : 0;
  /* Headers count from either. */
  const GstClockTime times[] = { stamp, launch_running_time (pad, stamp) };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (gsize i = 0; i < G_N_ELEMENTS (times); i++) {
    if (GST_CLOCK_TIME_IS_VALID (times[i]))
      self->end = MAX (self->end, times[i] + length);
  }
  return GST_PAD_PROBE_OK;
}

static GstElement *
add_video_consumer (LaunchInput *self, GstCaps *caps, GError **error)
{
  if (!gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw"))
    gst_pad_add_probe (self->video->pad, GST_PAD_PROBE_TYPE_BUFFER, count_bytes, self, NULL);
  if (!self->params.stays_coded)
    return launch_decoder_add (GST_BIN (self->bin), self->video->pad, self->first_buffer,
        self->source.header.is_upside_down, self->queue, error);

  /* The first parser has framed the stream for a decoder, and not for a muxer. */
  GstElement *parser = launch_add (self->bin, launch_find_parser (caps), error);
  return parser && launch_link (parser, self->queue, error) ? parser : NULL;
}

/* A stream's events flow while it is linked, and fail if they meet a ghost pad that is not active
 * yet. So the way out of the bin is complete before the stream joins it. */
static gboolean
link_pads (LaunchInput *self, GstPad *pad, GstPad *sink)
{
  if (gst_object_has_as_ancestor (GST_OBJECT (sink), GST_OBJECT (self->bin)))
    return gst_pad_link_full (pad, sink, GST_PAD_LINK_CHECK_NOTHING) == GST_PAD_LINK_OK;

  GstPad *ghost = gst_ghost_pad_new_no_target (NULL, GST_PAD_SRC);
  gst_pad_set_active (ghost, TRUE);
  return gst_element_add_pad (self->bin, ghost) &&
      gst_pad_link_full (ghost, sink, GST_PAD_LINK_CHECK_NOTHING) == GST_PAD_LINK_OK &&
      gst_ghost_pad_set_target (GST_GHOST_PAD (ghost), pad);
}

static gboolean
link_stream (LaunchInput *self, Stream *stream, GError **error)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (stream->pad);
  GstElement *consumer = NULL;

  gst_pad_add_probe (stream->pad, GST_PAD_PROBE_TYPE_BUFFER, note_end, self, NULL);
  if (caps && stream == self->video)
    consumer = add_video_consumer (self, caps, error);
  else if (caps && stream->kind == STREAM_SOUND && self->params.take_sound)
    consumer = self->params.take_sound (caps, self->params.data, error);
  if (!consumer) {
    ignore_stream (stream->pad);
    return !*error && (stream != self->video || fail_without_video (self, error));
  }

  g_autoptr (GstPad) sink = gst_element_get_static_pad (consumer, "sink");
  if (stream == self->video && self->streams->len > 1 && self->source.header.start_may_move)
    launch_hold_first_frames (sink);
  if (!link_pads (self, stream->pad, sink))
    return launch_fail (error, LAUNCH_FAILED, _ ("cannot link %s to %s"),
        GST_OBJECT_NAME (stream->pad), GST_OBJECT_NAME (consumer));
  stream->consumer = gst_pad_get_peer (stream->pad);
  return TRUE;
}

static gboolean
link_streams (gpointer data)
{
  LaunchInput *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GError) error = NULL;

  self->link_timer = 0;
  if (self->linked || self->stopped)
    return G_SOURCE_REMOVE;
  self->linked = TRUE;
  for (guint i = 0; i < self->streams->len; i++) {
    if (!link_stream (self, self->streams->pdata[i], &error)) {
      launch_post_error (self->bin, error);
      return G_SOURCE_REMOVE;
    }
  }
  gst_clear_buffer (&self->first_buffer);
  for (guint i = 0; i < self->streams->len; i++) {
    const Stream *stream = self->streams->pdata[i];

    gst_pad_remove_probe (stream->pad, stream->block);
  }
  return G_SOURCE_REMOVE;
}

/* With the lock. */
static void
schedule_linking (LaunchInput *self)
{
  if (!self->video_started || self->linked)
    return;
  g_clear_handle_id (&self->link_timer, g_source_remove);
  self->link_timer = g_timeout_add (self->all_announced ? 0 : LATE_TRACK_MS, link_streams, self);
}

static GstPadProbeReturn
hold_stream (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchInput *self = data;

  /* The pad keeps the caps and tags. */
  if (GST_IS_EVENT (info->data) && GST_EVENT_TYPE (info->data) != GST_EVENT_EOS)
    return GST_PAD_PROBE_PASS;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  if (self->video && pad == self->video->pad && !self->video_started) {
    self->video_started = TRUE;
    self->first_buffer = GST_IS_BUFFER (info->data) ? gst_buffer_ref (info->data) : NULL;
    schedule_linking (self);
  }
  return GST_PAD_PROBE_OK;
}

/* A chained file replaces its pads in mid-stream. */
static gboolean
take_over (LaunchInput *self, GstPad *pad, StreamKind kind)
{
  for (guint i = 0; i < self->streams->len; i++) {
    const Stream *stream = self->streams->pdata[i];

    if (stream->kind == kind && stream->consumer && !gst_pad_is_linked (stream->consumer))
      return gst_pad_link_full (pad, stream->consumer, GST_PAD_LINK_CHECK_NOTHING) ==
          GST_PAD_LINK_OK;
  }
  return FALSE;
}

static void
warn_of_lost_sound (LaunchInput *self, GstCaps *caps)
{
  g_autofree gchar *codec =
      gst_caps_is_fixed (caps) ? gst_pb_utils_get_codec_description (caps) : NULL;

  if (classify (caps) == STREAM_SOUND && self->params.take_sound)
    launch_post_warning (
        self->bin, _ ("a sound track of %s is left out (%s)"), self->name, codec ? codec : "?");
}

static void
on_unknown_type (GstElement *demuxer, GstPad *pad, GstCaps *caps, LaunchInput *self)
{
  warn_of_lost_sound (self, caps);
}

static void
on_pad_added (GstElement *demuxer, GstPad *pad, LaunchInput *self)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
  g_autoptr (GstCaps) caps = current ? gst_caps_ref (current) : gst_pad_query_caps (pad, NULL);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->linked) {
    if (!take_over (self, pad, classify (caps))) {
      warn_of_lost_sound (self, caps);
      ignore_stream (pad);
    }
    return;
  }

  Stream *stream = g_new0 (Stream, 1);
  stream->kind = classify (caps);
  stream->pad = gst_object_ref (pad);
  stream->block = gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, hold_stream, self, NULL);
  g_ptr_array_add (self->streams, stream);
  if (!self->video && stream->kind == STREAM_VIDEO)
    self->video = stream;
}

static void
send_eos (GstElement *bin, gpointer pad)
{
  gst_pad_send_event (pad, gst_event_new_eos ());
}

static GstPadProbeReturn
refuse (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  gst_mini_object_unref (info->data);
  GST_PAD_PROBE_INFO_FLOW_RETURN (info) = GST_FLOW_EOS;
  return GST_PAD_PROBE_HANDLED;
}

/* From another thread, as the event waits for the buffer in front of it. Later buffers are refused,
 * or each could win the consumer's lock before the event does. */
static void
end_stream (LaunchInput *self, const Stream *stream)
{
  g_autoptr (GstPad) producer = gst_pad_get_peer (stream->consumer);

  if (producer) {
    gst_pad_add_probe (
        producer, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, refuse, NULL, NULL);
  }
  gst_element_call_async (self->bin, send_eos, gst_object_ref (stream->consumer), gst_object_unref);
}

static void
on_no_more_pads (GstElement *demuxer, LaunchInput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->all_announced = TRUE;
  if (!self->video)
    post_no_video (self);
  schedule_linking (self);

  for (guint i = 0; i < self->streams->len; i++) {
    const Stream *stream = self->streams->pdata[i];

    if (stream->consumer && !gst_pad_is_linked (stream->consumer))
      end_stream (self, stream);
  }
}

void
launch_input_stop (LaunchInput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  for (guint i = 0; i < self->streams->len && !self->stopped; i++) {
    const Stream *stream = self->streams->pdata[i];

    if (stream->consumer)
      end_stream (self, stream);
  }
  self->stopped = TRUE;
}

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchInput *self = data;
  const GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  const GstClockTime time = launch_running_time (pad, GST_BUFFER_PTS (buffer));

  /* Only this thread writes the count. */
  if (self->params.max_frames && self->progress.frames == self->params.max_frames)
    return GST_PAD_PROBE_DROP;

  g_mutex_lock (&self->lock);
  if (self->progress.frames++ == 0 && GST_CLOCK_TIME_IS_VALID (time))
    self->start = time;
  if (GST_CLOCK_TIME_IS_VALID (time))
    self->progress.position = time + (GST_BUFFER_DURATION_IS_VALID (buffer) ? buffer->duration : 0);
  g_mutex_unlock (&self->lock);

  if (self->progress.frames == self->params.max_frames)
    launch_input_stop (self);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
check_end (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchInput *self = data;

  if (GST_EVENT_TYPE (info->data) != GST_EVENT_EOS || self->progress.frames > 0)
    return GST_PAD_PROBE_OK;
  post_no_video (self);
  return GST_PAD_PROBE_DROP;
}

LaunchInput *
launch_input_new (const gchar *name, const LaunchInputParams *params, GstBin *pipeline,
    LaunchFiles *files, GError **error)
{
  LaunchInput *self = g_new0 (LaunchInput, 1);

  self->name = g_strdup (name);
  self->params = *params;
  self->source.image_rate = params->image_rate > 0 ? params->image_rate : DEFAULT_IMAGE_RATE;
  self->streams = g_ptr_array_new_with_free_func (stream_free);
  self->bin = gst_bin_new (NULL);
  g_mutex_init (&self->lock);
  gst_bin_add (pipeline, self->bin);

  if (!launch_source_open (&self->source, name, GST_BIN (self->bin), files, error) ||
      !(self->queue = launch_add (self->bin,
            self->source.is_camera && !params->stays_coded
                ? "queue silent=true max-size-buffers=1 leaky=downstream"
                : "queue silent=true max-size-buffers=4 max-size-bytes=0 max-size-time=0",
            error))) {
    launch_input_free (self);
    return NULL;
  }

  g_autoptr (GstPad) pad = gst_element_get_static_pad (self->queue, "src");
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, count_frame, self, NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, check_end, self, NULL);
  gst_element_add_pad (self->bin, gst_ghost_pad_new ("src", pad));
  g_object_connect (self->source.demuxer, "signal::pad-added", on_pad_added, self,
      "signal::no-more-pads", on_no_more_pads, self, "signal::unknown-type", on_unknown_type, self,
      NULL);
  return self;
}

void
launch_input_free (LaunchInput *self)
{
  g_clear_handle_id (&self->link_timer, g_source_remove);
  gst_clear_buffer (&self->first_buffer);
  g_ptr_array_unref (self->streams);
  g_mutex_clear (&self->lock);
  g_free (self->name);
  g_free (self);
}

GstElement *
launch_input_get_element (LaunchInput *self)
{
  return self->bin;
}

const LaunchSource *
launch_input_get_source (const LaunchInput *self)
{
  return &self->source;
}

LaunchInputProgress
launch_input_get_progress (LaunchInput *self)
{
  gint64 duration = 0;

  g_mutex_lock (&self->lock);
  LaunchInputProgress progress = self->progress;
  if (progress.position > self->start)
    progress.bit_rate = 8.0 * (gdouble) self->coded_bytes * GST_SECOND /
        (gdouble) (progress.position - self->start);
  g_mutex_unlock (&self->lock);

  if (progress.frames == 0)
    return progress;
  if (self->source.header.duration)
    progress.duration = self->source.header.duration;
  else if (gst_element_query_duration (self->queue, GST_FORMAT_TIME, &duration))
    progress.duration = MAX (duration, 0);
  return progress;
}

void
launch_input_warn_if_incomplete (LaunchInput *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const GstClockTime stated = self->source.header.duration;

  if (self->stopped || self->end + END_TOLERANCE >= stated)
    return;

  g_autofree gchar *text = g_strdup_printf (
      _ ("%s is cut short or damaged: only %.1f of its %.1f seconds could be read"), self->name,
      (gdouble) self->end / GST_SECOND, (gdouble) stated / GST_SECOND);
  launch_warn (text);
}

gboolean
launch_input_is_over_for (LaunchInput *self, GstObject *origin)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->stopped && gst_object_has_as_ancestor (origin, GST_OBJECT (self->bin));
}

gboolean
launch_input_explain (LaunchInput *self, GstObject *origin, const GError *cause, GError **error)
{
  if (cause->domain == LAUNCH_ERROR || !gst_object_has_as_ancestor (origin, GST_OBJECT (self->bin)))
    return FALSE;

  const gboolean started = launch_input_get_progress (self).frames > 0;
  if (!started && cause->domain != GST_RESOURCE_ERROR &&
      (self->video || !self->source.is_transient))
    fail_without_video (self, error);
  else
    launch_fail (error, started ? LAUNCH_FAILED : LAUNCH_BAD_ARGUMENT,
        _ ("cannot read video from %s: %s"), self->name, cause->message);
  return TRUE;
}
