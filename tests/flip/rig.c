/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/flip/rig.h"

#include <gst/app/app.h>

#define TIMEOUT_SECONDS 60
#define FRAME (40 * GST_MSECOND)

static Outcome
read_outcome (GstBuffer *buffer)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (buffer);
  Outcome outcome = { .pts = GST_BUFFER_PTS (buffer),
    .paired = results && gst_structure_has_field (results, "flip") };

  if (outcome.paired) {
    g_assert_true (gst_structure_get (test_get_result (buffer, "flip"), "mean", G_TYPE_DOUBLE,
        &outcome.mean, "reference-pts", GST_TYPE_CLOCK_TIME, &outcome.reference_pts, NULL));
  }
  return outcome;
}

static GstPadProbeReturn
record (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Rig *rig = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&rig->lock);

  if (GST_IS_BUFFER (info->data)) {
    const Outcome outcome = read_outcome (info->data);

    g_array_append_val (rig->outcomes, outcome);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_FLUSH_STOP) {
    g_array_set_size (rig->outcomes, 0);
  }
  g_cond_broadcast (&rig->changed);
  return GST_PAD_PROBE_OK;
}

Rig *
rig_new (const gchar *format, ...)
{
  g_autoptr (GError) error = NULL;
  Rig *rig = g_new0 (Rig, 1);
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  rig->pipeline = gst_parse_launch (line, &error);
  g_assert_no_error (error);
  gst_object_ref_sink (rig->pipeline);
  rig->flip = rig_get (rig, "f");
  rig->outcomes = g_array_new (FALSE, FALSE, sizeof (Outcome));
  g_mutex_init (&rig->lock);
  g_cond_init (&rig->changed);
  gst_pad_add_probe (rig_get_pad (rig, "f", "src"),
      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH, record, rig, NULL);
  return rig;
}

void
rig_free (Rig *rig)
{
  gst_element_set_state (rig->pipeline, GST_STATE_NULL);
  gst_object_unref (rig->pipeline);
  gst_clear_structure (&rig->summary);
  g_array_unref (rig->outcomes);
  g_cond_clear (&rig->changed);
  g_mutex_clear (&rig->lock);
  g_free (rig);
}

void
rig_play (Rig *rig)
{
  g_assert_true (gst_element_set_state (rig->pipeline, GST_STATE_PLAYING));
}

void
rig_preroll (Rig *rig)
{
  gst_element_set_state (rig->pipeline, GST_STATE_PAUSED);
  g_assert_cmpint (gst_element_get_state (rig->pipeline, NULL, NULL, TIMEOUT_SECONDS * GST_SECOND),
      ==, GST_STATE_CHANGE_SUCCESS);
}

GstElement *
rig_get (Rig *rig, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->pipeline), name);

  g_assert_nonnull (element);
  return element;
}

GstPad *
rig_get_pad (Rig *rig, const gchar *element, const gchar *name)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_get (rig, element), name);

  g_assert_nonnull (pad);
  return pad;
}

void
rig_push (Rig *rig, const gchar *name, gint level, GstClockTime pts, GstClockTime duration)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, 16, NULL);

  gst_buffer_memset (buffer, 0, (guint8) level, 16);
  GST_BUFFER_PTS (buffer) = pts;
  GST_BUFFER_DURATION (buffer) = duration;
  g_assert_cmpint (
      gst_app_src_push_buffer (GST_APP_SRC (rig_get (rig, name)), buffer), ==, GST_FLOW_OK);
}

void
rig_push_range (Rig *rig, const gchar *name, gint first, gint end)
{
  for (gint i = first; i < end; i++)
    rig_push (rig, name, i, i * FRAME, FRAME);
}

void
rig_end (Rig *rig, const gchar *name)
{
  gst_app_src_end_of_stream (GST_APP_SRC (rig_get (rig, name)));
}

guint
rig_count (Rig *rig)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&rig->lock);

  return rig->outcomes->len;
}

void
rig_await_count (Rig *rig, guint count)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&rig->lock);
  const gint64 deadline = g_get_monotonic_time () + TIMEOUT_SECONDS * G_TIME_SPAN_SECOND;

  while (rig->outcomes->len < count) {
    if (!g_cond_wait_until (&rig->changed, &rig->lock, deadline))
      g_error ("stuck after %u of %u frames", rig->outcomes->len, count);
  }
}

GstMessage *
rig_await_message (Rig *rig, GstMessageType type)
{
  for (;;) {
    g_autoptr (GstMessage) message =
        gst_bus_timed_pop (GST_ELEMENT_BUS (rig->pipeline), TIMEOUT_SECONDS * GST_SECOND);
    g_autoptr (GError) error = NULL;

    if (!message)
      g_error ("stuck after %u frames", rig_count (rig));
    if (GST_MESSAGE_TYPE (message) == type)
      return g_steal_pointer (&message);
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      gst_message_parse_error (message, &error, NULL);
    g_assert_no_error (error);
    if (gst_message_has_name (message, "cudaflip-summary")) {
      gst_clear_structure (&rig->summary);
      rig->summary = gst_structure_copy (gst_message_get_structure (message));
    }
  }
}

void
rig_finish (Rig *rig)
{
  rig_play (rig);
  gst_message_unref (rig_await_message (rig, GST_MESSAGE_EOS));
}

void
rig_assert_scores (Rig *rig, const gchar *expected)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&rig->lock);
  g_autoptr (GString) scores = g_string_new (NULL);

  for (guint i = 0; i < rig->outcomes->len; i++) {
    const Outcome *outcome = &g_array_index (rig->outcomes, Outcome, i);

    g_string_append_c (scores, !outcome->paired ? '-' : outcome->mean == 0 ? '=' : 'x');
  }
  g_assert_cmpstr (scores->str, ==, expected);
}

void
rig_assert_all_equal (Rig *rig, guint frames)
{
  g_autofree gchar *expected = g_strnfill (frames, '=');

  rig_assert_scores (rig, expected);
}
