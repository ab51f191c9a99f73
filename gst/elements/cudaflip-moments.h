/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaflip's worst frames, no two within a second of each other, and their pictures. */
#pragma once

#include "cuda/flip/flip.h"
#include "gst/base/job.h"

G_BEGIN_DECLS

#define GST_CUDA_FLIP_MOMENTS 3

typedef struct
{
  /* The fields of its cudaflip-moment message. */
  GstStructure *fields;
  gdouble rank;
  GstClockTime running_time;
  /* RGBA of the frame and of its reference, and the map. NULL unless pictures are kept. */
  GcvArray *pictures[2], *map;
  gint widths[2];
} GstCudaFlipMoment;

/* The worst first. All zeros is a new one. */
typedef struct
{
  GstCudaFlipMoment moments[GST_CUDA_FLIP_MOMENTS];
  gint count;
} GstCudaFlipMoments;

/* While collecting, once the job's result is filled in. @pictures are the frame and its reference,
 * or NULL to keep none. */
gboolean gst_cuda_flip_moments_offer (GstCudaFlipMoments *self, const GstCudaVisionJob *job,
    guint64 frame, gdouble rank, const GcvFrame *pictures, GcvArray *map, GError **error);
/* Adds their frames, times and means to the summary. */
void gst_cuda_flip_moments_list (const GstCudaFlipMoments *self, GstStructure *summary);
/* Returns: (transfer full): the message of a moment that has pictures */
GstStructure *gst_cuda_flip_moment_describe (const GstCudaFlipMoment *moment, GError **error);
void gst_cuda_flip_moments_clear (GstCudaFlipMoments *self);

G_END_DECLS
