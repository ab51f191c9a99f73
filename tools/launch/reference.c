/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matroska and FLV delay the video by the sound encoder's priming, which for AAC is over half a
 * frame. Paired by time, each frame would then meet its neighbour. */
#include "tools/launch/reference.h"

#define MAX_DELAY (GST_SECOND / 2)
/* Of Matroska's timestamps. */
#define ROUNDING GST_MSECOND

enum
{
  INPUT,
  REFERENCE,
};

typedef struct
{
  /* The reference's, which owns this. */
  GstPad *pad;
  gulong block;

  GMutex lock;
  gboolean has_started[2];
  /* None for a live stream, whose times come from the clock. */
  GstClockTime start[2];
  GstClockTime frame_duration;
} Starts;

/* A whole number of frames means that these are missing. */
static gboolean
is_container_delay (GstClockTime distance, GstClockTime frame_duration)
{
  return distance < MAX_DELAY && GST_CLOCK_TIME_IS_VALID (frame_duration) && frame_duration > 0 &&
      (distance + ROUNDING) % frame_duration > 2 * ROUNDING;
}

static void
release_reference (Starts *self)
{
  const GstClockTimeDiff delay = GST_CLOCK_DIFF (self->start[REFERENCE], self->start[INPUT]);

  if (GST_CLOCK_TIME_IS_VALID (self->start[INPUT]) &&
      GST_CLOCK_TIME_IS_VALID (self->start[REFERENCE]) &&
      is_container_delay ((GstClockTime) ABS (delay), self->frame_duration))
    gst_pad_set_offset (self->pad, delay);
  gst_pad_remove_probe (self->pad, self->block);
}

static gboolean
is_live (GstPad *pad)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;

  if (gst_pad_query (pad, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return live;
}

static GstPadProbeReturn
note_start (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Starts *self = data;
  const GstBuffer *frame = info->data;
  const guint side = pad == self->pad ? REFERENCE : INPUT;
  const GstClockTime start =
      is_live (pad) ? GST_CLOCK_TIME_NONE : launch_running_time (pad, frame->pts);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->has_started[side] = TRUE;
  self->start[side] = start;
  if (side == REFERENCE)
    self->frame_duration = frame->duration;
  if (self->has_started[INPUT] && self->has_started[REFERENCE])
    release_reference (self);
  return side == REFERENCE ? GST_PAD_PROBE_OK : GST_PAD_PROBE_REMOVE;
}

static void
starts_free (gpointer data)
{
  g_mutex_clear (&((Starts *) data)->lock);
  g_free (data);
}

gboolean
launch_reference_link (LaunchInput *reference, GstPad *sink, LaunchInput *input, GError **error)
{
  Starts *self = g_new0 (Starts, 1);

  g_mutex_init (&self->lock);
  self->pad = launch_input_get_element (reference)->srcpads->data;
  g_object_set_data_full (G_OBJECT (self->pad), "launch-starts", self, starts_free);
  self->block = gst_pad_add_probe (
      self->pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, note_start, self, NULL);
  gst_pad_add_probe (launch_input_get_element (input)->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      note_start, self, NULL);
  return gst_pad_link_maybe_ghosting_full (self->pad, sink, GST_PAD_LINK_CHECK_NOTHING) ||
      launch_fail (error, LAUNCH_FAILED, _ ("cannot link %s to %s"), GST_OBJECT_NAME (self->pad),
          GST_OBJECT_NAME (sink));
}
