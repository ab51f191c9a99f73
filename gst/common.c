/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common.h"

#define GST_LAUNCH_HEAD_START_US 100000

GST_DEBUG_CATEGORY (gst_cuda_vision_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_backend_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_chain_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_memory_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_pairing_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_reference_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_export_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_flip_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_match_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_saliency_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_sift_debug);
GST_DEBUG_CATEGORY (gst_cuda_vision_superpixel_debug);

void
gst_cuda_vision_debug_init (void)
{
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_debug, "cudavision", 0, "what concerns a whole element");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_backend_debug, "cudavision-backend", 0,
      "the choice of device and CUDA context");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_chain_debug, "cudavision-chain", 0,
      "which elements run together, and who draws");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_memory_debug, "cudavision-memory", 0,
      "mapping, copying and uploading frames");
  GST_DEBUG_CATEGORY_INIT (
      gst_cuda_vision_pairing_debug, "cudavision-pairing", 0, "pairing the frames of two streams");
  GST_DEBUG_CATEGORY_INIT (
      gst_cuda_vision_reference_debug, "cudavision-reference", 0, "references and image files");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_export_debug, "cudavision-export", 0, "saved files");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_flip_debug, "cudavision-flip", 0, "cudaflip");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_match_debug, "cudavision-match", 0, "cudamatch");
  GST_DEBUG_CATEGORY_INIT (
      gst_cuda_vision_saliency_debug, "cudavision-saliency", 0, "cudasaliency");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_sift_debug, "cudavision-sift", 0, "cudasift");
  GST_DEBUG_CATEGORY_INIT (
      gst_cuda_vision_superpixel_debug, "cudavision-superpixel", 0, "cudasuperpixel");
}

/* gst-launch misses an error that comes before its main loop runs, as one on the first frame can,
 * and then never exits. */
static void
let_gst_launch_start (void)
{
  if (g_strcmp0 (g_get_prgname (), "gst-launch-1.0") == 0)
    g_usleep (GST_LAUNCH_HEAD_START_US);
}

static void
convert_code (GcvErrorOrigin *origin)
{
  const GQuark domain = origin->domain;

  if (domain == GCV_ERROR && origin->code == GCV_ERROR_INVALID) {
    origin->domain = GST_LIBRARY_ERROR;
    origin->code = GST_LIBRARY_ERROR_SETTINGS;
  } else if (domain == GCV_ERROR && origin->code == GCV_ERROR_UNAVAILABLE) {
    origin->domain = GST_RESOURCE_ERROR;
    origin->code = GST_RESOURCE_ERROR_NOT_FOUND;
  } else if (domain != GST_CORE_ERROR && domain != GST_LIBRARY_ERROR &&
      domain != GST_RESOURCE_ERROR && domain != GST_STREAM_ERROR) {
    origin->domain = GST_LIBRARY_ERROR;
    origin->code = GST_LIBRARY_ERROR_FAILED;
  }
}

static gboolean
describe_pad (GstElement *element, GstPad *pad, gpointer text)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autofree gchar *caps_text = caps ? gst_caps_to_string (caps) : NULL;

  g_string_append_printf (text, "\n%s pad: %s", GST_PAD_NAME (pad), caps ? caps_text : "no caps");
  return TRUE;
}

/* What a bug report needs beside the message. */
static gchar *
describe_element (GstElement *element)
{
  GString *text = g_string_new (PACKAGE_STRING);
  GValue backend = G_VALUE_INIT;

  if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), "active-backend")) {
    g_object_get_property (G_OBJECT (element), "active-backend", &backend);
    g_autofree gchar *nick = gst_value_serialize (&backend);
    g_string_append_printf (text, ", active-backend=%s", nick);
  }
  gst_element_foreach_sink_pad (element, describe_pad, text);
  return g_string_free (text, FALSE);
}

void
gst_cuda_vision_post_error (gpointer element, const GError *error)
{
  const GcvErrorOrigin *known = gcv_error_get_origin (error);
  GcvErrorOrigin origin = known ? *known : *GCV_ERROR_HERE (error->domain, error->code);

  convert_code (&origin);
  GST_CAT_WARNING_OBJECT (gst_cuda_vision_debug, element, "error: %s", error->message);
  let_gst_launch_start ();
  gst_element_message_full (element, GST_MESSAGE_ERROR, origin.domain, origin.code,
      g_strdup (error->message), describe_element (element), origin.file, origin.function,
      origin.line);
}
