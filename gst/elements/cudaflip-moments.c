/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/cudaflip-moments.h"

#include "cuda/draw/work.h"
#include "cuda/image/converter.h"

/* Shows what is black and what is white. */
#define BACKGROUND 128

typedef GstCudaFlipMoment Moment;

static void
remove_moment (GstCudaFlipMoments *self, gint place)
{
  Moment *moment = &self->moments[place];

  gst_structure_free (moment->fields);
  gcv_array_clear (&moment->pictures[0]);
  gcv_array_clear (&moment->pictures[1]);
  gcv_array_clear (&moment->map);
  memmove (moment, moment + 1, (--self->count - place) * sizeof *moment);
}

void
gst_cuda_flip_moments_clear (GstCudaFlipMoments *self)
{
  while (self->count > 0)
    remove_moment (self, 0);
}

static gboolean
is_near (const Moment *moment, GstClockTime time)
{
  return GST_CLOCK_TIME_IS_VALID (time) &&
      ABS (GST_CLOCK_DIFF (moment->running_time, time)) < GST_SECOND;
}

static gboolean
keep_pictures (Moment *moment, GcvStream *stream, const GcvFrame *pictures, GError **error)
{
  for (gint i = 0; i < 2; i++) {
    g_auto (GcvConverter) converter = { 0 };
    GcvFrame picture = pictures[i];

    if (!gcv_converter_flatten (&converter, stream, &picture, GCV_FORMAT_RGBA, BACKGROUND, error) ||
        !gcv_stream_wait (stream, error))
      return FALSE;
    moment->pictures[i] = gcv_array_ref (converter.pixels);
    moment->widths[i] = picture.width;
  }
  return TRUE;
}

gboolean
gst_cuda_flip_moments_offer (GstCudaFlipMoments *self, const GstCudaVisionJob *job, guint64 frame,
    gdouble rank, const GcvFrame *pictures, GcvArray *map, GError **error)
{
  static const gchar *const copied[] = { "mean", "local-mean", "local-x", "local-y",
    "reference-pts" };
  gint place = 0;

  for (; place < self->count && self->moments[place].rank >= rank; place++) {
    if (is_near (&self->moments[place], job->running_time))
      return TRUE;
  }
  if (place == GST_CUDA_FLIP_MOMENTS)
    return TRUE;
  for (gint i = self->count - 1; i >= place; i--) {
    if (is_near (&self->moments[i], job->running_time))
      remove_moment (self, i);
  }
  if (self->count == GST_CUDA_FLIP_MOMENTS)
    remove_moment (self, self->count - 1);

  Moment *moment = &self->moments[place];
  memmove (moment + 1, moment, (self->count++ - place) * sizeof *moment);
  *moment = (Moment){ .rank = rank,
    .running_time = job->running_time,
    .fields = gst_structure_new ("cudaflip-moment", "frame", G_TYPE_UINT64, frame, "pts",
        GST_TYPE_CLOCK_TIME, GST_BUFFER_PTS (job->buffer), "running-time", GST_TYPE_CLOCK_TIME,
        job->running_time, NULL) };
  for (gsize i = 0; i < G_N_ELEMENTS (copied); i++)
    gst_structure_set_value (
        moment->fields, copied[i], gst_structure_get_value (job->result, copied[i]));

  if (!pictures)
    return TRUE;
  if (!keep_pictures (moment, job->stream, pictures, error))
    return FALSE;
  moment->map = gcv_array_ref (map);
  return TRUE;
}

void
gst_cuda_flip_moments_list (const GstCudaFlipMoments *self, GstStructure *summary)
{
  static const gchar *const names[][2] = { { "frame", "moment-frames" }, { "pts", "moment-pts" },
    { "mean", "moment-means" } };

  for (gsize i = 0; i < G_N_ELEMENTS (names) && self->count > 0; i++) {
    GValue list = G_VALUE_INIT;

    gst_value_array_init (&list, self->count);
    for (gint place = 0; place < self->count; place++) {
      gst_value_array_append_value (
          &list, gst_structure_get_value (self->moments[place].fields, names[i][0]));
    }
    gst_structure_take_value (summary, names[i][1], &list);
  }
}

/* Takes @pixels, which are RGBx without padding. */
static void
set_picture (GstStructure *message, const gchar *name, guint8 *pixels, gint width, gint height)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_RGBx, width, height);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (pixels, info.size);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);
  gst_structure_set (message, name, GST_TYPE_SAMPLE, sample, NULL);
}

GstStructure *
gst_cuda_flip_moment_describe (const Moment *moment, GError **error)
{
  g_autoptr (GstStructure) message = gst_structure_copy (moment->fields);
  const gfloat *map = gcv_array_read (moment->map, error);

  if (!map)
    return NULL;
  for (gint i = 0; i < 2; i++) {
    GcvArray *picture = moment->pictures[i];
    const guint8 *rows = gcv_array_read (picture, error);
    const gsize row_size = 4 * (gsize) moment->widths[i];

    if (!rows)
      return NULL;

    guint8 *pixels = g_malloc (row_size * picture->rows);
    for (gsize y = 0; y < (gsize) picture->rows; y++)
      memcpy (pixels + y * row_size, rows + y * picture->columns, row_size);
    set_picture (
        message, i == 0 ? "picture" : "reference", pixels, moment->widths[i], picture->rows);
  }

  const gsize count = (gsize) moment->map->rows * moment->map->columns;
  guint8 *colours = g_malloc (4 * count);
  for (gsize i = 0; i < count; i++)
    GST_WRITE_UINT32_BE (
        colours + 4 * i, gcv_magma[lroundf (map[i] * (GCV_MAP_LEVELS - 1))] << 8 | 0xff);
  set_picture (message, "heatmap", colours, moment->map->columns, moment->map->rows);
  return g_steal_pointer (&message);
}
