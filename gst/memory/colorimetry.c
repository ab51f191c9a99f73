/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/colorimetry.h"

gboolean
gst_cuda_vision_video_info_from_caps (GstVideoInfo *info, const GstCaps *caps)
{
  GstVideoColorimetry stated;

  if (!gst_video_info_from_caps (info, caps))
    return FALSE;

  const gchar *tags = gst_structure_get_string (gst_caps_get_structure (caps, 0), "colorimetry");
  if (!tags || !gst_video_colorimetry_from_string (&stated, tags))
    return TRUE;
  /* Decoders of RGB leave the tags of YUV on it, whose range then says nothing. */
  if (stated.range != GST_VIDEO_COLOR_RANGE_UNKNOWN &&
      (GST_VIDEO_INFO_IS_YUV (info) || stated.matrix <= GST_VIDEO_COLOR_MATRIX_RGB))
    info->colorimetry.range = stated.range;
  if (stated.transfer != GST_VIDEO_TRANSFER_UNKNOWN)
    info->colorimetry.transfer = stated.transfer;
  if (stated.primaries != GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
    info->colorimetry.primaries = stated.primaries;
  if (GST_VIDEO_INFO_IS_YUV (info) && stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN &&
      stated.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020)
    info->colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  return TRUE;
}

static GcvTransfer
get_transfer (GstVideoTransferFunction transfer)
{
  switch (transfer) {
    case GST_VIDEO_TRANSFER_SMPTE2084:
      return GCV_TRANSFER_PQ;
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
      return GCV_TRANSFER_HLG;
    case GST_VIDEO_TRANSFER_GAMMA10:
      return GCV_TRANSFER_LINEAR;
    case GST_VIDEO_TRANSFER_GAMMA18:
      return GCV_TRANSFER_GAMMA18;
    case GST_VIDEO_TRANSFER_GAMMA20:
      return GCV_TRANSFER_GAMMA20;
    default:
      return GCV_TRANSFER_SDR;
  }
}

static GcvPrimaries
get_primaries (GstVideoColorPrimaries primaries)
{
  const GstVideoColorPrimariesInfo *p = gst_video_color_primaries_get_info (primaries);

  switch (primaries) {
    /* GStreamer gives those of standard definition to every small frame that has no tags, and they
     * are close to BT.709's. */
    case GST_VIDEO_COLOR_PRIMARIES_UNKNOWN:
    case GST_VIDEO_COLOR_PRIMARIES_BT709:
    case GST_VIDEO_COLOR_PRIMARIES_BT470BG:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTE170M:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTE240M:
      return (GcvPrimaries){ .white = { 0, 0 } };
    default:
      return (
          GcvPrimaries){ { p->Rx, p->Ry }, { p->Gx, p->Gy }, { p->Bx, p->By }, { p->Wx, p->Wy } };
  }
}

GstVideoColorMatrix
gst_cuda_vision_guess_matrix (const GstVideoInfo *info)
{
  return info->height > 576 ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601;
}

GcvColorimetry
gst_cuda_vision_buffer_get_colorimetry (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstVideoColorimetry *from = &info->colorimetry;
  GcvColorimetry to = {
    .limited_range = from->range == GST_VIDEO_COLOR_RANGE_UNKNOWN
        ? GST_VIDEO_INFO_IS_YUV (info)
        : from->range == GST_VIDEO_COLOR_RANGE_16_235,
    .transfer = get_transfer (from->transfer),
    .primaries = get_primaries (from->primaries),
  };
  GstCustomMeta *light = to.transfer == GCV_TRANSFER_PQ
      ? gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_LIGHT_META_NAME)
      : NULL;

  if (light)
    gst_structure_get_int (gst_custom_meta_get_structure (light), "stops", &to.stops);

  if (!gst_video_color_matrix_get_Kr_Kb (from->matrix, &to.kr, &to.kb))
    gst_video_color_matrix_get_Kr_Kb (gst_cuda_vision_guess_matrix (info), &to.kr, &to.kb);
  return to;
}
