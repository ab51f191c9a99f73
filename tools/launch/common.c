/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/common.h"

G_DEFINE_QUARK (cudavision_launch_error, launch_error)

gboolean
launch_fail (GError **error, LaunchStatus status, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  g_set_error_literal (error, LAUNCH_ERROR, status, valid);
  return FALSE;
}

void
launch_post_error (gpointer element, const GError *error)
{
  gst_element_post_message (element, gst_message_new_error (element, (GError *) error, NULL));
}

void
launch_post_warning (gpointer element, const gchar *format, ...)
{
  g_autoptr (GError) warning = NULL;
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  launch_fail (&warning, LAUNCH_FAILED, "%s", text);
  gst_element_post_message (element, gst_message_new_warning (element, warning, NULL));
}

gboolean
launch_has_element (const gchar *factory)
{
  g_autoptr (GstElementFactory) found = gst_element_factory_find (factory);

  return found != NULL;
}

gboolean
launch_is_element (GstElement *element, const gchar *factory)
{
  GstElementFactory *own = gst_element_get_factory (element);

  return own && g_str_equal (GST_OBJECT_NAME (own), factory);
}

GstElement *
launch_add (gpointer parent, const gchar *description, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GstElement *element = strchr (description, '!')
      ? gst_parse_bin_from_description_full (
            description, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause)
      : gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);

  if (!element) {
    launch_fail (error, LAUNCH_FAILED, _ ("GStreamer lacks a plugin: %s"), cause->message);
    return NULL;
  }
  gst_bin_add (parent, element);
  gst_element_sync_state_with_parent (element);
  return element;
}

gboolean
launch_link (GstElement *from, GstElement *to, GError **error)
{
  return gst_element_link (from, to) ||
      launch_fail (error, LAUNCH_FAILED, _ ("cannot link %s to %s"), GST_OBJECT_NAME (from),
          GST_OBJECT_NAME (to));
}

GstClockTime
launch_running_time (GstPad *pad, GstClockTime pts)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment = NULL;

  if (event)
    gst_event_parse_segment (event, &segment);
  return segment && segment->format == GST_FORMAT_TIME
      ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, pts)
      : GST_CLOCK_TIME_NONE;
}

void
launch_add_raw_video_templates (GstElementClass *klass)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string ("video/x-raw(memory:CUDAMemory); video/x-raw");

  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
}
