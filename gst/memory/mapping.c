/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/core/transfer.h"
#include "gst/common.h"
#include "gst/memory/interop.h"
#include "gst/memory/mapping.h"
#include "gst/memory/mirror.h"
#include "gst/meta/analytics.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_memory_debug

/* In bytes: less is copied before another thread has woken. */
#define COPY_GRAIN (512 * 1024)

/* @info as this buffer lays it out. */
static GstVideoInfo
get_layout (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  GstVideoInfo layout = *info;

  if (meta) {
    layout.width = (gint) meta->width;
    layout.height = (gint) meta->height;
    memcpy (layout.offset, meta->offset, sizeof layout.offset);
    memcpy (layout.stride, meta->stride, sizeof layout.stride);
  }
  return layout;
}

static gint
get_plane_rows (const GstVideoInfo *layout, guint plane)
{
  gint components[GST_VIDEO_MAX_COMPONENTS];

  gst_video_format_info_component (layout->finfo, plane, components);
  return GST_VIDEO_INFO_COMP_HEIGHT (layout, components[0]);
}

static gsize
get_row_size (const GstVideoInfo *layout, guint plane)
{
  gint components[GST_VIDEO_MAX_COMPONENTS];
  gsize size = 0;

  gst_video_format_info_component (layout->finfo, plane, components);
  for (gint i = 0; i < GST_VIDEO_MAX_COMPONENTS && components[i] >= 0; i++) {
    size = MAX (size,
        (gsize) GST_VIDEO_INFO_COMP_WIDTH (layout, components[i]) *
            GST_VIDEO_INFO_COMP_PSTRIDE (layout, components[i]));
  }
  return size;
}

/* A short buffer would have kernels read past its end. Rows may run upwards. */
static gboolean
check_layout (GstBuffer *buffer, const GstVideoInfo *info, GError **error)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  const GstVideoInfo layout = get_layout (buffer, info);
  const GstVideoRectangle picture = gst_cuda_vision_buffer_get_picture (buffer, info);
  const gint64 size = (gint64) gst_buffer_get_size (buffer);
  gboolean ok = meta ? meta->format == GST_VIDEO_INFO_FORMAT (info) &&
          layout.width >= info->width && layout.height >= info->height
                     : size >= (gint64) info->size;

  for (guint plane = 0; ok && plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    const gint64 first = (gint64) layout.offset[plane];
    const gint64 last =
        first + (gint64) layout.stride[plane] * (get_plane_rows (&layout, plane) - 1);

    ok = MIN (first, last) >= 0 &&
        MAX (first, last) + (gint64) get_row_size (&layout, plane) <= size;
  }
  if (!ok) {
    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        _ ("A buffer of %lu bytes does not hold the %dx%d %s frame that its caps announce."),
        (gulong) size, info->width, info->height, GST_VIDEO_INFO_NAME (info));
  }
  return ok && gcv_check_frame_size (picture.w, picture.h, error);
}

GstVideoRectangle
gst_cuda_vision_buffer_get_picture (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  const GstVideoInfo layout = get_layout (buffer, info);
  const guint width = layout.width, height = layout.height;

  if (!crop || crop->x >= width || crop->y >= height || crop->width == 0 || crop->height == 0)
    return (GstVideoRectangle){ 0, 0, info->width, info->height };
  return (GstVideoRectangle){ (gint) crop->x, (gint) crop->y,
    (gint) MIN (crop->width, width - crop->x), (gint) MIN (crop->height, height - crop->y) };
}

static GcvFormat
get_format (const GstVideoInfo *info)
{
  GcvFormat format = 0;

  while (format < GCV_FORMAT_END - 1 &&
      strcmp (gcv_format_get_name (format), GST_VIDEO_INFO_NAME (info)) != 0)
    format++;
  return format;
}

static gboolean
is_cuda_memory_of (GstBuffer *buffer, const GcvStream *stream)
{
  GstCudaContext *cuda_context = gst_cuda_vision_interop_get_context (buffer);

  return cuda_context &&
      gst_cuda_vision_interop_is_device (cuda_context, gcv_stream_get_device (stream));
}

gboolean
gst_cuda_vision_buffer_is_within_reach (GstBuffer *buffer, const GcvStream *stream)
{
  return gcv_stream_get_backend (stream) == GCV_BACKEND_CPU || is_cuda_memory_of (buffer, stream) ||
      (gst_buffer_n_memory (buffer) == 1 &&
          gst_cuda_vision_is_mirror (
              gst_buffer_peek_memory (buffer, 0), gcv_stream_get_device (stream)));
}

gboolean
gst_cuda_vision_buffer_can_be_drawn_on (GstBuffer *buffer)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);

    if (!gst_memory_is_writable (memory) || GST_MEMORY_IS_READONLY (memory))
      return FALSE;
  }
  return gst_buffer_is_writable (buffer);
}

static gboolean
map_video (GstVideoFrame *video, GstBuffer *buffer, const GstVideoInfo *info, GstMapFlags flags,
    GError **error)
{
  /* Without a reference, the buffer stays writable, and can take metas while it is mapped. */
  if (gst_video_frame_map (video, info, buffer, flags | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
    return TRUE;
  gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
      _ ("The memory of a frame could not be mapped."));
  return FALSE;
}

typedef struct
{
  guint8 *to;
  const guint8 *from;
  gssize to_stride, from_stride;
  gsize row_size;
} RowCopy;

static void
copy_rows (gpointer data, gint begin, gint end, gint worker)
{
  const RowCopy *copy = data;

  for (gint y = begin; y < end; y++)
    memcpy (copy->to + y * copy->to_stride, copy->from + y * copy->from_stride, copy->row_size);
}

/* Both have the same format and size. With a @stream the copy is submitted to its GPU. */
static gboolean
copy_pixels (
    GstBuffer *to, GstBuffer *from, const GstVideoInfo *info, GcvStream *stream, GError **error)
{
  const GstMapFlags where = stream ? GST_CUDA_VISION_MAP_CUDA : 0;
  GstVideoFrame source, target;

  if (!map_video (&source, from, info, GST_MAP_READ | where, error))
    return FALSE;
  if (!map_video (&target, to, info, GST_MAP_WRITE | where, error)) {
    gst_video_frame_unmap (&source);
    return FALSE;
  }

  gboolean ok = !stream ||
      (gst_cuda_vision_interop_follow (stream, from, error) &&
          gst_cuda_vision_interop_follow (stream, to, error));
  for (guint plane = 0; ok && plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    const gsize row_size = get_row_size (&source.info, plane);
    const gint rows = get_plane_rows (&source.info, plane);
    RowCopy copy = { target.data[plane], source.data[plane], target.info.stride[plane],
      source.info.stride[plane], row_size };

    if (stream)
      gcv_stream_copy_rows (
          stream, copy.to, copy.to_stride, copy.from, copy.from_stride, row_size, rows);
    else
      gcv_parallel_for (rows,
          gcv_get_waits_sleep () ? rows : (gint) (COPY_GRAIN / MAX (row_size, 1)) + 1, copy_rows,
          &copy);
  }
  ok = ok && (!stream || gcv_stream_submit (stream, error));
  gst_video_frame_unmap (&target);
  gst_video_frame_unmap (&source);
  return ok;
}

/* @info with the size that @buffer has before any crop, and the default strides. */
static GstVideoInfo
get_packed_layout (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstVideoInfo layout = get_layout (buffer, info);
  GstVideoInfo packed = *info;

  if (layout.width != info->width || layout.height != info->height)
    gst_video_info_set_format (&packed, GST_VIDEO_INFO_FORMAT (info), layout.width, layout.height);
  return packed;
}

static GstBuffer *
copy_to_mirror (GstBuffer *buffer, const GstVideoInfo *info, GcvStream *stream, GError **error)
{
  GstVideoInfo packed = get_packed_layout (buffer, info);
  GstMemory *memory =
      gst_cuda_vision_mirror_new (gcv_stream_get_device (stream), packed.size, error);

  if (!memory)
    return NULL;

  g_autoptr (GstBuffer) copy = gst_buffer_new ();
  gst_buffer_append_memory (copy, memory);
  gst_buffer_add_video_meta_full (copy, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (info),
      packed.width, packed.height, GST_VIDEO_INFO_N_PLANES (info), packed.offset, packed.stride);
  return copy_pixels (copy, buffer, info, NULL, error) ? g_steal_pointer (&copy) : NULL;
}

static GstBuffer *
copy_to_cuda_memory (GstBuffer *buffer, const GstVideoInfo *info, GcvStream *stream,
    GstBufferPool **pool, GError **error)
{
  const GstVideoInfo packed = get_packed_layout (buffer, info);
  g_autoptr (GstBuffer) copy = gst_cuda_vision_interop_acquire (
      pool, gst_cuda_vision_interop_get_context (buffer), &packed, error);

  if (!copy ||
      !copy_pixels (
          copy, buffer, info, is_cuda_memory_of (buffer, stream) ? stream : NULL, error)) {
    gcv_stream_discard (stream);
    return NULL;
  }
  return g_steal_pointer (&copy);
}

gboolean
gst_cuda_vision_buffer_copy_meta (GstBuffer *from, GstMeta **meta, gpointer to)
{
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };

  if (gst_cuda_vision_analytics_copy (to, *meta, from))
    return TRUE;
  if (info->transform_func && info->api != GST_PARENT_BUFFER_META_API_TYPE &&
      !gst_meta_api_type_has_tag (info->api, g_quark_from_static_string (GST_META_TAG_MEMORY_STR)))
    info->transform_func (to, *meta, from, g_quark_from_static_string ("gst-copy"), &whole);
  return TRUE;
}

GstBuffer *
gst_cuda_vision_buffer_copy (GstBuffer *buffer, const GstVideoInfo *info, GcvStream *stream,
    GstBufferPool **cuda_pool, GError **error)
{
  if (!check_layout (buffer, info, error))
    return NULL;

  GST_LOG ("copying %" GST_PTR_FORMAT, buffer);
  GstBuffer *copy = cuda_pool && gst_cuda_vision_interop_get_context (buffer)
      ? copy_to_cuda_memory (buffer, info, stream, cuda_pool, error)
      : copy_to_mirror (buffer, info, stream, error);
  if (copy) {
    gst_buffer_copy_into (copy, buffer, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    gst_buffer_foreach_meta (buffer, gst_cuda_vision_buffer_copy_meta, copy);
  }
  return copy;
}

/* Finds the planes of @buffer, which is within the stream's reach. */
static gboolean
locate_planes (GstCudaVisionMapping *self, GstBuffer *buffer, GcvStream *stream,
    guint8 *planes[GCV_MAX_PLANES], gint strides[GCV_MAX_PLANES], GError **error)
{
  const gboolean on_cpu = gcv_stream_get_backend (stream) == GCV_BACKEND_CPU;

  if (on_cpu || is_cuda_memory_of (buffer, stream)) {
    self->video_mapped = map_video (&self->video, buffer, self->info,
        self->flags | (on_cpu ? 0 : GST_CUDA_VISION_MAP_CUDA), error);
    if (!self->video_mapped)
      return FALSE;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (self->info); plane++) {
      planes[plane] = self->video.data[plane];
      strides[plane] = self->video.info.stride[plane];
    }
    if (on_cpu)
      return TRUE;

    /* The addresses last as long as the memory. A read map that stayed would shut out the drawing,
     * which is submitted before the readers have collected. */
    gst_video_frame_unmap (&self->video);
    self->video_mapped = FALSE;
    return gst_cuda_vision_interop_follow (stream, buffer, error);
  }

  const GstVideoInfo layout = get_layout (buffer, self->info);
  guint8 *data = gst_cuda_vision_mirror_get_device_data (
      gst_buffer_peek_memory (buffer, 0), self->flags, error);
  for (guint plane = 0; data && plane < GST_VIDEO_INFO_N_PLANES (self->info); plane++) {
    planes[plane] = data + layout.offset[plane];
    strides[plane] = layout.stride[plane];
  }
  return data != NULL;
}

gboolean
gst_cuda_vision_mapping_open (GstCudaVisionMapping *self, GstBuffer *buffer,
    const GstVideoInfo *info, GcvStream *stream, GstMapFlags flags, GError **error)
{
  const GstVideoRectangle picture = gst_cuda_vision_buffer_get_picture (buffer, info);
  const GcvColorimetry colorimetry = gst_cuda_vision_buffer_get_colorimetry (buffer, info);
  guint8 *planes[GCV_MAX_PLANES] = { NULL };
  gint strides[GCV_MAX_PLANES] = { 0 };

  *self = (GstCudaVisionMapping){ .buffer = buffer, .info = info, .flags = flags };
  if (!check_layout (buffer, info, error))
    return FALSE;
  if (!gst_cuda_vision_buffer_is_within_reach (buffer, stream) &&
      !(self->staged = copy_to_mirror (buffer, info, stream, error)))
    return FALSE;

  if (!locate_planes (self, self->staged ? self->staged : buffer, stream, planes, strides, error)) {
    self->flags = GST_MAP_READ;
    gst_cuda_vision_mapping_close (self, NULL);
    return FALSE;
  }
  gcv_frame_init (&self->frame, get_format (info), picture.x + picture.w, picture.y + picture.h,
      planes, strides, &colorimetry);
  gcv_frame_crop (&self->frame, picture.x, picture.y, picture.w, picture.h);
  return TRUE;
}

gboolean
gst_cuda_vision_mapping_close (GstCudaVisionMapping *self, GError **error)
{
  gboolean ok = TRUE;

  if (self->video_mapped)
    gst_video_frame_unmap (&self->video);
  if (self->staged && (self->flags & GST_MAP_WRITE))
    ok = copy_pixels (self->buffer, self->staged, self->info, NULL, error);
  gst_clear_buffer (&self->staged);
  self->video_mapped = FALSE;
  return ok;
}
