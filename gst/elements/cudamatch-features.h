/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where cudamatch gets the features of the frame and of the reference. */
#pragma once

#include "cuda/sift/sift.h"
#include "gst/base/analyser.h"

G_BEGIN_DECLS

typedef struct
{
  /* On the job's device. The arrays are NULL if there is no such picture. */
  GcvSiftFeatures features;
  /* Of the picture that they were found in. */
  gint width, height;
} GstCudaMatchFeatures;

/* Starts as zeros, with the element filled in. */
typedef struct
{
  GstElement *element;

  /*< private >*/
  /* A reference that came without features, as last described. */
  GstCudaMatchFeatures described;
  guint64 serial;
  GcvSiftParams params;
  GcvSift *sift;
  gboolean warned_of_kinds;
} GstCudaMatchSources;

/* While the job is submitted, @frame's may be pending, or missing if they are so on another device.
 * The caller clears the features of @frame and @reference, also after a failure. */
gboolean gst_cuda_match_sources_get (GstCudaMatchSources *sources, GstCudaVisionJob *job,
    GstCudaMatchFeatures *frame, GstCudaMatchFeatures *reference, GError **error);
/* While collecting: brings the count of @frame's up to date. FALSE if the arrays have been
 * replaced. */
gboolean gst_cuda_match_sources_confirm (const GstCudaVisionJob *job, GstCudaMatchFeatures *frame);
/* Before the stream goes. */
void gst_cuda_match_sources_clear (GstCudaMatchSources *sources);

G_END_DECLS
