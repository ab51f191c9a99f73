/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/warped-buffer.h"

#include "cuda/image/warper.h"
#include "gst/memory/interop.h"
#include "gst/memory/mirror.h"
#include "gst/meta/geometry.h"
#include "gst/meta/warped-analytics.h"

static GstBuffer *
new_output (GstBuffer *input, const GstCudaVisionDrawer *drawer, const GstVideoInfo *info,
    GstBufferPool **cuda_pool, GError **error)
{
  GstCudaContext *cuda_context = gst_cuda_vision_interop_get_context (input);

  if (drawer->cuda_caps && cuda_context)
    return gst_cuda_vision_interop_acquire (cuda_pool, cuda_context, info, error);

  GstMemory *memory =
      gst_cuda_vision_mirror_new (gcv_stream_get_device (drawer->stream), info->size, error);
  if (!memory)
    return NULL;

  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  /* Without it, a buffer of another size is taken for an encoder's, and loses the arrays. */
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (info),
      info->width, info->height, GST_VIDEO_INFO_N_PLANES (info), (gsize *) info->offset,
      (gint *) info->stride);
  return buffer;
}

static void
copy_metas (GstBuffer *to, GstBuffer *from, GcvMatrix transform, const GstVideoInfo *info)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (from, &state))) {
    /* A crop describes a part of the old memory. */
    if (meta->info->api != GST_VIDEO_CROP_META_API_TYPE &&
        !gst_cuda_vision_analytics_warp (to, meta, from, transform, info))
      gst_cuda_vision_buffer_copy_meta (from, &meta, to);
  }
  gst_cuda_vision_buffer_transform_geometry (to, transform, info);
}

static gboolean
warp_pixels (GstBuffer *input, const GstVideoInfo *input_info, GstBuffer *output,
    const GstVideoInfo *output_info, GcvMatrix to_input, GcvStream *stream, GError **error)
{
  GstCudaVisionMapping from, to;

  if (!gst_cuda_vision_mapping_open (&from, input, input_info, stream, GST_MAP_READ, error))
    return FALSE;

  gboolean ok =
      gst_cuda_vision_mapping_open (&to, output, output_info, stream, GST_MAP_WRITE, error);
  if (ok) {
    gcv_warp (stream, &from.frame, &to.frame, to_input);
    ok = gcv_stream_wait (stream, error);
    ok = gst_cuda_vision_mapping_close (&to, ok ? error : NULL) && ok;
  }
  gst_cuda_vision_mapping_close (&from, NULL);
  return ok;
}

GstBuffer *
gst_cuda_vision_buffer_warp (GstBuffer *input, const GstCudaVisionMember *member,
    const GstVideoInfo *output, GcvMatrix to_input, GstBufferPool **cuda_pool, GError **error)
{
  g_autoptr (GstBuffer) buffer = new_output (input, &member->drawer, output, cuda_pool, error);

  if (!buffer ||
      !warp_pixels (input, &member->info, buffer, output, to_input, member->drawer.stream, error) ||
      (!member->followed && !gst_cuda_vision_mirror_download (buffer, error)))
    return NULL;

  const GstVideoRectangle picture = gst_cuda_vision_buffer_get_picture (input, &member->info);
  gst_buffer_copy_into (buffer, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  copy_metas (buffer, input,
      gcv_matrix_invert (gcv_matrix_multiply (gcv_matrix_shift (picture.x, picture.y), to_input)),
      output);
  gst_cuda_vision_geometry_leave (&member->geometry, buffer);
  return g_steal_pointer (&buffer);
}
