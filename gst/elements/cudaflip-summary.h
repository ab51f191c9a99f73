/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudaflip has seen since the start, or the last end of stream. */
#pragma once

#include "cuda/flip/flip.h"
#include "gst/base/job.h"

G_BEGIN_DECLS

typedef struct
{
  guint64 frame;
  GstClockTime pts;
  gdouble value;
} GstCudaFlipPeak;

/* All zeros is a new one. */
typedef struct
{
  guint64 seen, compared, unpaired, without_regions, above_threshold;
  guint64 missing, repeated;
  /* Of the reference's frames. */
  guint64 epoch;
  /* The tags that each input was last read by. */
  GstVideoColorimetry tags[2];
  /* As their caps state them, or 0. */
  gdouble frame_rates[2];
  gboolean has_tags, guessed[2];

  /*< private >*/
  gint64 next_index;
  guint64 early_start, late_start, missing_at_end, freeze, longest_freeze;
  gdouble sum_of_means;
  GstCudaFlipPeak worst, worst_local, worst_second;
  /* The frames of the last second, and the sum of their means. */
  GQueue recent;
  gdouble recent_sum;
} GstCudaFlipSummary;

/* For a job whose frame came from the pad. Returns how many frames are missing just before it. With
 * @starts_here, those before the first pair are not. */
gint64 gst_cuda_flip_summary_add_pair (
    GstCudaFlipSummary *self, const GstCudaVisionPairedFrame *paired, gboolean starts_here);
void gst_cuda_flip_summary_add_scores (GstCudaFlipSummary *self, const GstCudaVisionJob *job,
    guint64 frame, const GcvFlipResult *scores);
/* The reference had so many @frames in the summary's epoch. Returns how many came after the last
 * pair. */
gint64 gst_cuda_flip_summary_add_end (GstCudaFlipSummary *self, gint64 frames);

/* Returns: (transfer full): the cudaflip-summary message */
GstStructure *gst_cuda_flip_summary_describe (const GstCudaFlipSummary *self);
void gst_cuda_flip_summary_clear (GstCudaFlipSummary *self);

G_END_DECLS
