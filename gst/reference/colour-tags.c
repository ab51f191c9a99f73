/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/colour-tags.h"

#include "gst/memory/colorimetry.h"

static GstVideoColorimetry
read_tags (const GstStructure *stream)
{
  GstVideoColorimetry tags = { 0 };

  gst_video_colorimetry_from_string (&tags, gst_structure_get_string (stream, "colorimetry"));
  return tags;
}

/* A capsfilter or capssetter. */
static gboolean
sets_tags (GstPad *pad)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);
  const GParamSpec *property =
      element ? g_object_class_find_property (G_OBJECT_GET_CLASS (element), "caps") : NULL;
  g_autoptr (GstCaps) caps = NULL;

  if (property && property->value_type == GST_TYPE_CAPS && property->flags & G_PARAM_WRITABLE &&
      !GST_IS_BIN (element))
    g_object_get (element, "caps", &caps, NULL);
  return caps && gst_caps_get_size (caps) > 0 &&
      gst_structure_has_field (gst_caps_get_structure (caps, 0), "colorimetry");
}

/* Whether the frames were decoded from a stream that would have had its tags in its caps. */
static gboolean
is_decoded_without_tags (GstPad *pad)
{
  static const gchar *const kinds[] = { "video/x-h264", "video/x-h265", "video/x-vp8",
    "video/x-vp9", "video/x-av1", "application/x-yuv4mpeg", NULL };
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);
  g_autoptr (GstIterator) links = peer ? gst_pad_iterate_internal_links (peer) : NULL;
  g_auto (GValue) link = G_VALUE_INIT;

  if (!links || sets_tags (peer) || gst_iterator_next (links, &link) != GST_ITERATOR_OK)
    return FALSE;

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (g_value_get_object (&link));
  /* A parser that pulls is sent none. */
  if (!caps)
    caps = gst_pad_get_pad_template_caps (g_value_get_object (&link));

  const GstStructure *stream =
      gst_caps_get_size (caps) > 0 ? gst_caps_get_structure (caps, 0) : NULL;
  if (!stream || gst_structure_has_name (stream, "video/x-raw"))
    return is_decoded_without_tags (g_value_get_object (&link));
  return g_strv_contains (kinds, gst_structure_get_name (stream)) &&
      (!read_tags (stream).matrix || gst_structure_has_field (stream, "guessed-matrix"));
}

GstCudaVisionColourTags
gst_cuda_vision_find_guessed_tags (GstPad *pad, const GstCaps *caps)
{
  const GstVideoColorimetry tags = read_tags (gst_caps_get_structure (caps, 0));
  GstVideoInfo info, usual;

  if (!gst_video_info_from_caps (&info, caps) || !GST_VIDEO_INFO_IS_YUV (&info))
    return GST_CUDA_VISION_TAG_NONE;

  /* Some decoders put GStreamer's own guess in their caps. */
  gst_video_info_set_format (&usual, GST_VIDEO_INFO_FORMAT (&info), info.width, info.height);
  usual.colorimetry.range = tags.range;
  if (gst_video_colorimetry_is_equal (&tags, &usual.colorimetry) && is_decoded_without_tags (pad))
    return GST_CUDA_VISION_TAG_ALL;
  return (tags.matrix ? 0 : GST_CUDA_VISION_TAG_MATRIX) |
      (tags.transfer ? 0 : GST_CUDA_VISION_TAG_TRANSFER) |
      (tags.primaries ? 0 : GST_CUDA_VISION_TAG_PRIMARIES);
}

static void
copy_tags (GstVideoColorimetry *to, const GstVideoColorimetry *from, GstCudaVisionColourTags which)
{
  if (which & GST_CUDA_VISION_TAG_MATRIX)
    to->matrix = from->matrix;
  if (which & GST_CUDA_VISION_TAG_TRANSFER)
    to->transfer = from->transfer;
  if (which & GST_CUDA_VISION_TAG_PRIMARIES)
    to->primaries = from->primaries;
}

void
gst_cuda_vision_share_tags (GstVideoInfo *info, GstCudaVisionColourTags guessed,
    GstVideoInfo *reference, GstCudaVisionColourTags reference_guessed)
{
  if (!GST_VIDEO_INFO_IS_YUV (info) || !GST_VIDEO_INFO_IS_YUV (reference))
    return;
  copy_tags (&reference->colorimetry, &info->colorimetry, reference_guessed & ~guessed);
  if (!reference->colorimetry.matrix)
    reference->colorimetry.matrix = gst_cuda_vision_guess_matrix (reference);
  copy_tags (&info->colorimetry, &reference->colorimetry, guessed);
}

void
gst_cuda_vision_frame_retag (GcvFrame *frame, const GstVideoInfo *info)
{
  g_autoptr (GstBuffer) bare = gst_buffer_new ();
  const GcvColorimetry colorimetry = gst_cuda_vision_buffer_get_colorimetry (bare, info);
  const GcvFrame layout = *frame;
  guint8 *const any = layout.components[0].data;

  gcv_frame_init (frame, layout.format, layout.width, layout.height,
      (guint8 *[GCV_MAX_PLANES]){ any, any, any, any }, (gint[GCV_MAX_PLANES]){ 0 }, &colorimetry);
  memcpy (frame->components, layout.components, sizeof frame->components);
  frame->origin_x = layout.origin_x;
  frame->origin_y = layout.origin_y;
  frame->packing = layout.packing;
}
