/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of cudasuperpixel that follows the objects of `objects-location`. */
#pragma once

#include "cuda/superpixel/objects/objects.h"
#include "gst/base/job.h"
#include "gst/reference/objects-file.h"

G_BEGIN_DECLS

/* It starts as zeros. */
typedef struct
{
  GstCudaVisionObjectsPicture *picture;
  guint location_writes;
  /* Whether a frame has been given the picture's objects, and its time. */
  gboolean started;
  GstClockTime start_pts;
  /* A bit for each object that the last frame had. */
  guint64 present;
  GcvObjects *follower;

  /* From submitting to collecting. The result has no arrays if nothing was submitted. */
  GcvObjectsResult result;
  gboolean seeding;
  const GcvMotion *motion;
} GstCudaSuperpixelObjects;

/* Starts again from this frame if @location_writes has changed. The job's stream is left free for
 * other work until gst_cuda_superpixel_objects_join(). */
gboolean gst_cuda_superpixel_objects_submit (GstCudaSuperpixelObjects *self, GstCudaVisionJob *job,
    const GcvMotion *motion, const GcvMask *mask, const gchar *location, guint location_writes,
    GError **error);
gboolean gst_cuda_superpixel_objects_join (
    GstCudaSuperpixelObjects *self, GstCudaVisionJob *job, GError **error);
/* Returns: (transfer none) (nullable): those of the job's frame */
GcvArray *gst_cuda_superpixel_objects_get_labels (
    const GstCudaSuperpixelObjects *self, const GstCudaVisionJob *job);
/* Fills in the result, adds the regions and reports the objects that are lost. */
void gst_cuda_superpixel_objects_collect (GstCudaSuperpixelObjects *self, GstCudaVisionJob *job);

/* Frees what is on the device. The objects are then lost, unless no frame has had them yet. */
void gst_cuda_superpixel_objects_release (GstCudaSuperpixelObjects *self);
void gst_cuda_superpixel_objects_clear (GstCudaSuperpixelObjects *self);

G_END_DECLS
