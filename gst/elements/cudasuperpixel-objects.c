/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/cudasuperpixel-objects.h"
#include "gst/meta/analytics.h"

#include <glib/gi18n-lib.h>
#include <gst/base/gstbasetransform.h>

/* How far the picture's aspect ratio may be from the frame's. */
#define MAX_STRETCH 0.02
#define REGION_TYPE "object"

G_STATIC_ASSERT (GCV_MAX_OBJECTS <= 64);

void
gst_cuda_superpixel_objects_release (GstCudaSuperpixelObjects *self)
{
  g_clear_pointer (&self->follower, gcv_objects_free);
  gcv_objects_result_clear (&self->result);
}

void
gst_cuda_superpixel_objects_clear (GstCudaSuperpixelObjects *self)
{
  gst_cuda_superpixel_objects_release (self);
  g_free (self->picture);
  *self = (GstCudaSuperpixelObjects){ 0 };
}

static gboolean
has_shape (const GstCudaVisionObjectsPicture *picture, gdouble width, gdouble height)
{
  return fabs (picture->width * height / (picture->height * width) - 1) <= MAX_STRETCH;
}

/* The picture at the frame's size. It may have been painted on the frame as a player shows it. */
static guint8 *
make_seed (const GstCudaVisionObjectsPicture *picture, const GstCudaVisionJob *job,
    const gchar *location, GError **error)
{
  const gsize width = job->frame.width, height = job->frame.height;

  if (!has_shape (picture, (gdouble) width, (gdouble) height) &&
      !has_shape (
          picture, (gdouble) width * job->info->par_n, (gdouble) height * job->info->par_d)) {
    g_autofree gchar *shown = g_filename_display_name (location);

    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        _ ("\"%s\" is %dx%d, which is not the shape of the video's %dx%d."), shown, picture->width,
        picture->height, job->frame.width, job->frame.height);
    return NULL;
  }

  guint8 *seed = g_malloc (width * height);
  for (gsize y = 0; y < height; y++) {
    const guint8 *row =
        picture->labels + (2 * y + 1) * picture->height / (2 * height) * picture->width;

    for (gsize x = 0; x < width; x++)
      seed[y * width + x] = row[(2 * x + 1) * picture->width / (2 * width)];
  }
  return seed;
}

gboolean
gst_cuda_superpixel_objects_submit (GstCudaSuperpixelObjects *self, GstCudaVisionJob *job,
    const GcvMotion *motion, const GcvMask *mask, const gchar *location, guint location_writes,
    GError **error)
{
  const GstClockTime pts = GST_BUFFER_PTS (job->buffer);
  g_autofree guint8 *seed = NULL;

  if (location_writes != self->location_writes)
    gst_cuda_superpixel_objects_clear (self);
  self->location_writes = location_writes;
  /* A frame that is done again with another exposure keeps its objects. */
  if (!location || !*location || gst_structure_has_field (job->result, "objects"))
    return TRUE;
  if (!self->picture &&
      !(self->picture = gst_cuda_vision_objects_file_read (
            location, GCV_MAX_OBJECTS, GST_BASE_TRANSFORM_SINK_PAD (job->element), error)))
    return FALSE;

  /* After a seek, only the frame that the picture is of says where the objects are. */
  self->seeding =
      !self->started || (GST_CLOCK_TIME_IS_VALID (pts) && pts == self->start_pts && job->restart);
  if (self->seeding && !(seed = make_seed (self->picture, job, location, error)))
    return FALSE;
  if (job->restart)
    gst_cuda_superpixel_objects_release (self);

  if (!self->follower)
    self->follower = gcv_objects_new (job->stream, motion, self->picture->count, error);
  gcv_objects_result_clear (&self->result);
  self->motion = motion;
  if (!self->follower)
    return FALSE;
  gst_cuda_vision_job_announce_regions (job, REGION_TYPE);
  gcv_objects_set_mask (self->follower, mask);
  return gcv_objects_submit (self->follower, &job->frame, motion, seed, &self->result, error);
}

gboolean
gst_cuda_superpixel_objects_join (
    GstCudaSuperpixelObjects *self, GstCudaVisionJob *job, GError **error)
{
  return !self->result.labels || gcv_stream_follow (job->stream, self->result.stream, error);
}

GcvArray *
gst_cuda_superpixel_objects_get_labels (
    const GstCudaSuperpixelObjects *self, const GstCudaVisionJob *job)
{
  return self->result.labels ? self->result.labels
                             : gst_cuda_vision_result_get_array (job->result, "objects");
}

static void
add_region (const GstCudaVisionJob *job, gint number, const GcvObjectBox *box)
{
  GstVideoRegionOfInterestMeta *region = gst_cuda_vision_job_add_region (job, REGION_TYPE, number,
      (GstVideoRectangle){ box->x, box->y, box->width, box->height },
      gst_cuda_vision_job_get_placement (job), 1);

  if (region) {
    gst_video_region_of_interest_meta_add_param (region,
        gst_structure_new (
            "object", "number", G_TYPE_INT, number, "area", G_TYPE_INT, box->area, NULL));
  }
}

void
gst_cuda_superpixel_objects_collect (GstCudaSuperpixelObjects *self, GstCudaVisionJob *job)
{
  const guint64 before = self->seeding ? G_MAXUINT64 : self->present;

  if (!self->result.labels)
    return;

  const gchar *reason = job->restart ? "stream" : self->motion->camera.cut ? "cut" : "gone";
  if (self->seeding)
    self->start_pts = GST_BUFFER_PTS (job->buffer);
  self->started = TRUE;
  self->present = 0;
  for (gint i = 0; i < self->picture->count; i++) {
    if (self->result.report[i].area > 0)
      add_region (job, i + 1, &self->result.report[i]);
    if (self->result.followed[i]) {
      self->present |= G_GUINT64_CONSTANT (1) << i;
    } else if (before >> i & 1) {
      gst_cuda_vision_job_post (job,
          gst_structure_new ("cudasuperpixel-object-lost", "object", G_TYPE_INT, i + 1, "reason",
              G_TYPE_STRING, reason, NULL));
    }
  }
  gst_structure_set (
      job->result, "object-count", G_TYPE_INT, __builtin_popcountll (self->present), NULL);
  gst_cuda_vision_result_set_array (job->result, "objects", self->result.labels);
  gst_cuda_vision_analytics_add_mask (job->buffer, self->result.labels, self->picture->count,
      (GstVideoRectangle){
          job->frame.origin_x, job->frame.origin_y, job->frame.width, job->frame.height });
  gst_cuda_vision_result_set_array (job->result, "object-boxes", self->result.boxes);
  gcv_objects_result_clear (&self->result);
}
