/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/image-sample.h"

#include "gst/memory/colorimetry.h"

/* Beyond this, PQ would lose the shadows to keep a few highlights. */
#define MAX_STOPS 14

typedef GstCudaVisionPixels Pixels;

static gint
count_colours (const Pixels *pixels)
{
  return pixels->bands < 3 ? 1 : 3;
}

static GstVideoFormat
choose_format (const Pixels *pixels)
{
  const gboolean deep = pixels->sample_size > 1 || pixels->gamma > 0;

  if (pixels->bands == 1 && pixels->sample_size < 4)
    return deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8;
  if (deep)
    return GST_VIDEO_FORMAT_RGBA64_LE;
  return pixels->bands == 3 ? GST_VIDEO_FORMAT_RGB : GST_VIDEO_FORMAT_RGBA;
}

/* How often the light must be halved to fit in PQ. */
static gint
count_stops (const Pixels *pixels)
{
  const gsize count = (gsize) pixels->width * pixels->height * pixels->bands;
  const gfloat *light = pixels->samples, limit = (gfloat) (GCV_PQ_PEAK / GCV_DIFFUSE_WHITE);
  gfloat peak = limit;

  for (gsize i = 0; i < count; i++) {
    if ((gint) (i % pixels->bands) < count_colours (pixels) && isfinite (light[i]))
      peak = MAX (peak, light[i]);
  }
  return MIN ((gint) ceilf (log2f (peak / limit)), MAX_STOPS);
}

/* From 0 to 1. */
static gfloat
get_sample (const Pixels *pixels, gsize index, gboolean is_alpha, gint stops)
{
  if (pixels->sample_size == 4) {
    const gfloat value = ((const gfloat *) pixels->samples)[index];

    if (is_alpha)
      return gcv_clampf (value, 0, 1);
    return MIN (
        gcv_transfer_encode (GCV_TRANSFER_PQ, gcv_clampf (ldexpf (value, -stops), 0, 1e3f)), 1);
  }

  const gfloat value = pixels->sample_size == 1
      ? (gfloat) ((const guint8 *) pixels->samples)[index] / G_MAXUINT8
      : (gfloat) ((const guint16 *) pixels->samples)[index] / G_MAXUINT16;
  if (is_alpha || pixels->gamma == 0)
    return value;
  return gcv_transfer_encode (GCV_TRANSFER_SDR, powf (value, (gfloat) pixels->gamma));
}

static void
pack_row (const Pixels *pixels, const GstVideoInfo *info, gint y, gint stops, guint8 *row)
{
  const gint colours = count_colours (pixels);
  const gint components = GST_VIDEO_INFO_N_COMPONENTS (info);
  const gboolean deep = GST_VIDEO_INFO_COMP_DEPTH (info, 0) == 16;

  for (gsize x = 0; x < (gsize) pixels->width; x++) {
    const gsize first = ((gsize) y * pixels->width + x) * pixels->bands;

    for (gint c = 0; c < components; c++) {
      const gint band = c == GCV_ALPHA ? colours : c % colours;
      const gfloat value =
          band < pixels->bands ? get_sample (pixels, first + band, c == GCV_ALPHA, stops) : 1;

      if (deep)
        GST_WRITE_UINT16_LE (
            row + 2 * (x * components + c), (guint16) (value * G_MAXUINT16 + 0.5f));
      else
        row[x * components + c] = (guint8) (value * G_MAXUINT8 + 0.5f);
    }
  }
}

static void
add_light_meta (GstBuffer *buffer, gint stops)
{
  static const gchar *tags[] = { NULL };
  static GMutex lock;

  /* A program and the plugin may each have a copy of this code. */
  g_mutex_lock (&lock);
  if (!gst_meta_get_info (GST_CUDA_VISION_LIGHT_META_NAME))
    gst_meta_register_custom (GST_CUDA_VISION_LIGHT_META_NAME, tags, NULL, NULL, NULL);
  g_mutex_unlock (&lock);

  GstCustomMeta *meta = gst_buffer_add_custom_meta (buffer, GST_CUDA_VISION_LIGHT_META_NAME);
  gst_structure_set (gst_custom_meta_get_structure (meta), "stops", G_TYPE_INT, stops, NULL);
}

GstSample *
gst_cuda_vision_pixels_to_sample (const Pixels *pixels)
{
  const gboolean is_light = pixels->sample_size == 4;
  const gint stops = is_light ? count_stops (pixels) : 0;
  GstVideoInfo info;

  gst_video_info_set_format (&info, choose_format (pixels), pixels->width, pixels->height);
  if (is_light)
    info.colorimetry.transfer = GST_VIDEO_TRANSFER_SMPTE2084;

  guint8 *data = g_try_malloc0 (info.size);
  if (!data)
    return NULL;
  for (gint y = 0; y < pixels->height; y++)
    pack_row (pixels, &info, y, stops, data + (gsize) y * info.stride[0]);

  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (data, info.size);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  if (stops > 0)
    add_light_meta (buffer, stops);
  return gst_sample_new (buffer, caps, NULL, NULL);
}
