/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The demuxers of Matroska and FLV take the first frame for the start of the file. If the sound
 * then starts earlier they correct themselves, which leaves the frames so far out of step. */
#include "tools/launch/first-frames.h"

/* Video precedes the sound in the file by as many frames as its encoder reorders. */
#define HELD_FRAMES 8

typedef struct
{
  GQueue frames;
  gboolean is_releasing;
} Held;

static gboolean
may_overtake (GstEvent *event, const GstBuffer *first)
{
  const GstSegment *segment;

  if (GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
    return GST_EVENT_TYPE (event) == GST_EVENT_TAG;
  gst_event_parse_segment (event, &segment);
  return segment->base == 0 && segment->start <= GST_BUFFER_PTS (first);
}

static GstPadProbeReturn
hold (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Held *held = data;
  const gboolean is_event = GST_IS_EVENT (info->data);

  if ((is_event && !GST_EVENT_IS_SERIALIZED (info->data)) || held->is_releasing)
    return GST_PAD_PROBE_OK;
  if (is_event && (!held->frames.head || may_overtake (info->data, held->frames.head->data)))
    return GST_PAD_PROBE_OK;
  if (GST_IS_BUFFER (info->data) && held->frames.length < HELD_FRAMES) {
    g_queue_push_tail (&held->frames, info->data);
    return GST_PAD_PROBE_HANDLED;
  }

  /* What follows meets the same failure, if there is one. */
  held->is_releasing = TRUE;
  while (held->frames.head)
    gst_pad_chain (pad, g_queue_pop_head (&held->frames));
  return GST_PAD_PROBE_REMOVE;
}

static void
held_free (gpointer data)
{
  g_queue_clear_full (&((Held *) data)->frames, (GDestroyNotify) gst_mini_object_unref);
  g_free (data);
}

void
launch_hold_first_frames (GstPad *sink)
{
  gst_pad_add_probe (sink, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, hold, g_new0 (Held, 1), held_free);
}
