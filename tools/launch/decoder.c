/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/decoder.h"

#include "tools/launch/colour.h"

#include <gst/video/video.h>
#include <math.h>

/* Scalers leave ratios such as 1280:1281, for which resampling would only lose detail. */
#define SQUARE_TOLERANCE 0.01

typedef struct
{
  GstElement *next;
  GstVideoOrientationMethod orientation;
} Target;

void
launch_prefer_nvdec (void)
{
  static const gchar *const names[] = { "nvh264dec", "nvh265dec", "nvvp8dec", "nvvp9dec",
    "nvav1dec" };

  for (gsize i = 0; i < G_N_ELEMENTS (names) && !g_getenv ("GST_PLUGIN_FEATURE_RANK"); i++) {
    g_autoptr (GstElementFactory) factory = gst_element_factory_find (names[i]);

    if (factory)
      gst_plugin_feature_set_rank (GST_PLUGIN_FEATURE (factory), 2 * GST_RANK_PRIMARY);
  }
}

const gchar *
launch_find_parser (const GstCaps *caps)
{
  GList *all = g_list_sort (
      gst_element_factory_list_get_elements (GST_ELEMENT_FACTORY_TYPE_PARSER, GST_RANK_MARGINAL),
      gst_plugin_feature_rank_compare_func);
  GList *fitting = gst_element_factory_list_filter (all, caps, GST_PAD_SINK, FALSE);
  /* The registry keeps the factory. */
  const gchar *name = fitting ? GST_OBJECT_NAME (fitting->data) : "identity";

  gst_plugin_feature_list_free (fitting);
  gst_plugin_feature_list_free (all);
  return name;
}

static GstVideoOrientationMethod
read_orientation (GstPad *pad)
{
  GstVideoOrientationMethod orientation = GST_VIDEO_ORIENTATION_IDENTITY;

  for (guint i = 0;; i++) {
    g_autoptr (GstEvent) event = gst_pad_get_sticky_event (pad, GST_EVENT_TAG, i);
    GstTagList *tags;

    if (!event)
      return orientation;
    gst_event_parse_tag (event, &tags);
    gst_video_orientation_from_tag (tags, &orientation);
  }
}

/* videoflip does not take NVDEC's deep formats, and videoconvert's own choice would turn 10 bits
 * into 12. */
static const gchar *
keep_depth (const GstVideoInfo *info)
{
  if (!GST_VIDEO_INFO_IS_YUV (info) || GST_VIDEO_INFO_N_PLANES (info) != 2 ||
      GST_VIDEO_INFO_COMP_DEPTH (info, 0) <= 8)
    return "";
  return GST_VIDEO_INFO_COMP_DEPTH (info, 0) == 10 ? " ! video/x-raw,format=I420_10LE"
                                                   : " ! video/x-raw,format=I420_12LE";
}

/* A videoconvert with nothing to do passes CUDA memory on. The scaler and videoflip cannot, so only
 * a video that needs them gets them. */
static gchar *
describe_correction (GstPad *pad, GstVideoOrientationMethod orientation)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GString *chain = g_string_new ("videoconvert n-threads=0");
  GstVideoInfo info;

  if (!caps || !gst_video_info_from_caps (&info, caps))
    gst_video_info_set_format (&info, GST_VIDEO_FORMAT_I420, 2, 2);

  const gboolean scales = fabs ((gdouble) info.par_n / info.par_d - 1) >= SQUARE_TOLERANCE;
  const gboolean turns = orientation != GST_VIDEO_ORIENTATION_IDENTITY;
  if (turns)
    g_string_append (chain, keep_depth (&info));
  if (scales)
    g_string_append (
        chain, " ! videoscale method=lanczos n-threads=0 ! video/x-raw,pixel-aspect-ratio=1/1");
  if (turns)
    g_string_append_printf (
        chain, " ! queue max-size-buffers=2 ! videoflip video-direction=%d", orientation);
  if (scales || turns)
    g_string_append (chain, " ! videoconvert n-threads=0");
  return g_string_free (chain, FALSE);
}

static void
on_decoded_pad (GstElement *decoder, GstPad *pad, const Target *target)
{
  g_autofree gchar *description = describe_correction (pad, target->orientation);
  g_autoptr (GstPad) next_pad = gst_element_get_static_pad (target->next, "sink");
  g_autoptr (GstPad) earlier = gst_pad_get_peer (next_pad);
  g_autoptr (GError) error = NULL;
  GstElement *correction = launch_add (GST_OBJECT_PARENT (decoder), description, &error);

  /* The codec has changed in mid-stream. */
  if (earlier)
    gst_pad_unlink (earlier, next_pad);
  if (!correction || !launch_link (correction, target->next, &error) ||
      !launch_link (decoder, correction, &error))
    launch_post_error (decoder, error);
}

/* A second parser is only of use to convert the framing. MPEG-2's would also hold a frame back, and
 * lose it at a change of size. */
static gint
skip_parser (
    GstElement *decoder, GstPad *pad, GstCaps *caps, GstElementFactory *factory, gpointer data)
{
  const GstStructure *stream = gst_caps_get_structure (caps, 0);
  gboolean parsed = FALSE;

  gst_structure_get_boolean (stream, "parsed", &parsed);
  return parsed && !gst_structure_has_field (stream, "alignment") &&
          gst_element_factory_list_is_type (factory, GST_ELEMENT_FACTORY_TYPE_PARSER)
      ? LAUNCH_AUTOPLUG_SKIP
      : LAUNCH_AUTOPLUG_TRY;
}

/* The decoders on NVIDIA's own parser start afresh at new caps, and lose the frames that they hold.
 * A still frame makes them give those first. */
static GstPadProbeReturn
drain_before_new_caps (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstCaps *caps;

  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (info->data, &caps);

  g_autoptr (GstCaps) before = gst_pad_get_current_caps (pad);
  if (before && !gst_caps_is_equal (before, caps)) {
    gst_pad_send_event (pad, gst_video_event_new_still_frame (TRUE));
    gst_pad_send_event (pad, gst_video_event_new_still_frame (FALSE));
  }
  return GST_PAD_PROBE_OK;
}

static void
on_element_added (GstBin *decoder, GstElement *element, gpointer data)
{
  const GType nvdec = g_type_from_name ("GstNvDec");

  if (nvdec && G_TYPE_CHECK_INSTANCE_TYPE (element, nvdec)) {
    gst_pad_add_probe (GST_VIDEO_DECODER_SINK_PAD (element), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
        drain_before_new_caps, NULL, NULL);
  }
  /* Its default transform is the least exact. */
  if (launch_is_element (element, "jpegdec"))
    gst_util_set_object_arg (G_OBJECT (element), "idct-method", "islow");
}

GstElement *
launch_decoder_add (GstBin *bin, GstPad *pad, GstBuffer *first, gboolean is_upside_down,
    GstElement *next, GError **error)
{
  GstElement *decoder = launch_add (bin, "decodebin", error);

  if (!decoder)
    return NULL;

  Target *target = g_new (Target, 1);
  *target = (Target){ next, is_upside_down ? GST_VIDEO_ORIENTATION_VERT : read_orientation (pad) };
  g_object_set_data_full (G_OBJECT (decoder), "launch-target", target, g_free);
  g_signal_connect (decoder, "pad-added", G_CALLBACK (on_decoded_pad), target);
  g_signal_connect (decoder, "element-added", G_CALLBACK (on_element_added), NULL);
  g_signal_connect (decoder, "autoplug-select", G_CALLBACK (skip_parser), NULL);
  launch_recover_colour_tags (pad, first);
  return decoder;
}
