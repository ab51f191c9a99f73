/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where cudamatch gets the features of the frame and of the reference. */
#pragma once

#include "cuda/match/tracker.h"
#include "cuda/sift/reference.h"
#include "gst/base/analyser.h"

G_BEGIN_DECLS

/* Starts as zeros, with the element filled in. */
typedef struct
{
  GstElement *element;
  /* The map from the last frame's features to its buffer, if it is known. */
  gboolean placed;
  GcvMatrix placement;

  /*< private >*/
  /* A reference that came without features, as last described. */
  GcvView described;
  guint64 serial;
  GcvSiftParams params;
  GcvSift *sift;
  GcvSiftReference extractor;
  GcvConverter converter;
  gboolean warned_of_kinds, warned_of_geometry;
} GstCudaMatchSources;

/* While the job is submitted, @frame's may be pending, or missing if they are so on another device.
 * So are @reference's if there is no such picture. The caller clears the features of @frame and
 * @reference, also after a failure. */
gboolean gst_cuda_match_sources_get (GstCudaMatchSources *sources, GstCudaVisionJob *job,
    GcvView *frame, GcvView *reference, GError **error);
/* While collecting: brings the count of @frame's up to date. FALSE if the arrays have been
 * replaced. */
gboolean gst_cuda_match_sources_confirm (const GstCudaVisionJob *job, GcvView *frame);
/* Before the stream goes. */
void gst_cuda_match_sources_clear (GstCudaMatchSources *sources);

G_END_DECLS
