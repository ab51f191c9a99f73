/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/still.h"

#include "cuda/image/pixel.h"
#include "cuda/image/snapshot.h"
#include "gst/common.h"
#include "gst/memory/mapping.h"
#include "gst/reference/image-file.h"

#define GST_CAT_DEFAULT gst_cuda_vision_reference_debug

struct _GstCudaVisionStill
{
  GcvSnapshot snapshot;
};

static gboolean
is_visible (const GcvFrame *frame, gint x, gint y)
{
  return gcv_frame_alpha (frame, x, y) >= 0.5f;
}

static guint
get_brightness (const GcvFrame *frame, gint x, gint y)
{
  return MAX (gcv_frame_sample (frame, 0, x, y),
      MAX (gcv_frame_sample (frame, 1, x, y), gcv_frame_sample (frame, 2, x, y)));
}

static void
fill_mask (const GcvFrame *frame, gboolean is_lossy, guint8 *mask, gint stride)
{
  gboolean has_holes = FALSE;
  guint brightest = 0;

  for (gint y = 0; y < frame->height; y++) {
    for (gint x = 0; x < frame->width; x++) {
      if (is_visible (frame, x, y))
        brightest = MAX (brightest, get_brightness (frame, x, y));
      else
        has_holes = TRUE;
    }
  }

  const gboolean in_alpha = has_holes && brightest == 0;
  /* JPEG leaves ringing in the black around each shape. */
  const guint black = is_lossy ? brightest / 3 : 0;
  for (gint y = 0; y < frame->height; y++) {
    for (gint x = 0; x < frame->width; x++) {
      mask[(gsize) y * stride + x] =
          is_visible (frame, x, y) && (in_alpha || get_brightness (frame, x, y) > black)
          ? G_MAXUINT8
          : 0;
    }
  }
}

/* Also makes @info that of the mask. */
static GstBuffer *
make_mask (GstSample *sample, GstVideoInfo *info, GError **error)
{
  GstBuffer *picture = gst_sample_get_buffer (sample);
  const GstStructure *origin = gst_sample_get_info (sample);
  g_autoptr (GcvDevice) cpu = gcv_device_new_cpu ();
  g_autoptr (GcvStream) stream = gcv_stream_new (cpu, error);
  const GstVideoInfo picture_info = *info;
  GstCudaVisionMapping mapping;

  if (!stream ||
      !gst_cuda_vision_mapping_open (&mapping, picture, &picture_info, stream, GST_MAP_READ, error))
    return NULL;
  gst_video_info_set_format (info, GST_VIDEO_FORMAT_GRAY8, picture_info.width, picture_info.height);

  guint8 *mask = g_malloc0 (info->size);
  fill_mask (&mapping.frame, origin && gst_structure_has_name (origin, GST_CUDA_VISION_IMAGE_LOSSY),
      mask, info->stride[0]);
  gst_cuda_vision_mapping_close (&mapping, NULL);
  return gst_buffer_new_wrapped (mask, info->size);
}

static gboolean
take_picture (GcvSnapshot *snapshot, GstSample *sample, GstCudaVisionStillKind kind,
    GcvStream *stream, GError **error)
{
  GstBuffer *picture = gst_sample_get_buffer (sample);
  GstCudaVisionMapping mapping;
  GstVideoInfo info;

  gst_cuda_vision_video_info_from_caps (&info, gst_sample_get_caps (sample));
  GST_DEBUG ("decoded as %" GST_PTR_FORMAT, gst_sample_get_caps (sample));

  g_autoptr (GstBuffer) buffer = kind == GST_CUDA_VISION_STILL_MASK
      ? make_mask (sample, &info, error)
      : gst_buffer_ref (picture);
  if (!buffer ||
      !gst_cuda_vision_mapping_open (&mapping, buffer, &info, stream, GST_MAP_READ, error))
    return FALSE;

  const gboolean ok = gcv_snapshot_take (snapshot, stream, &mapping.frame, error) &&
      gcv_stream_wait (stream, error);
  gst_cuda_vision_mapping_close (&mapping, NULL);
  return ok;
}

GstCudaVisionStill *
gst_cuda_vision_still_load (const gchar *location, GstCudaVisionStillKind kind, GcvStream *stream,
    GstPad *pad, GError **error)
{
  g_autoptr (GstSample) sample = gst_cuda_vision_image_file_read (location,
      kind == GST_CUDA_VISION_STILL_PICTURE ? GST_CUDA_VISION_IMAGE_COLOURS
                                            : GST_CUDA_VISION_IMAGE_VALUES,
      pad, error);

  if (!sample)
    return NULL;

  GstCudaVisionStill *still = g_new0 (GstCudaVisionStill, 1);
  if (!take_picture (&still->snapshot, sample, kind, stream, error))
    g_clear_pointer (&still, gst_cuda_vision_still_free);
  return still;
}

void
gst_cuda_vision_still_free (GstCudaVisionStill *still)
{
  gcv_snapshot_clear (&still->snapshot);
  g_free (still);
}

const GcvFrame *
gst_cuda_vision_still_get_frame (const GstCudaVisionStill *still)
{
  return &still->snapshot.frame;
}
