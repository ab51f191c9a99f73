/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a viewer will look: a map, and the regions, places and crop window that follow from it. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/frame.h"
#include "cuda/motion/motion.h"
#include "cuda/saliency/crop/profile.h"
#include "cuda/saliency/gaze/weights.h"

G_BEGIN_DECLS

/* The interval of a frame that does not follow on from the last one. */
#define GCV_SALIENCY_RESTART (-1.0)

typedef struct _GcvSaliency GcvSaliency;

typedef struct
{
  /* f32 [h, w], smoothed over time. */
  GcvArray *map;
  /* As in GcvLayer. */
  gint cell_size;
  /* The map's greatest value, and its place: the frame's middle if the map is all zeros. */
  gfloat peak, peak_x, peak_y;
  gboolean scene_cut;

  /* Most salient first. */
  GcvRegion regions[GCV_SALIENCY_MAX_REGIONS];
  gint region_ids[GCV_SALIENCY_MAX_REGIONS];
  gint region_count;
  GcvWinner winners[GCV_SALIENCY_MAX_WINNERS];
  gint winner_count;
  GcvCrop crop;
  /* For other crop windows. */
  GcvProfile profile;

  /* For a GCV_LAYER_PICTURE, if the parameters ask for it. */
  GcvArray *foveation;
  /* Until it is collected: the peak, in device memory. */
  const gfloat *pending_peak;
} GcvSaliencyResult;

/* Runs the gaze network with a copy of @weights, or with NULL the Itti-Koch model. */
GcvSaliency *gcv_saliency_new (
    GcvStream *stream, gint width, gint height, const GcvGazeWeights *weights, GError **error);
void gcv_saliency_free (GcvSaliency *saliency);

/* Before each submit, for a frame that was converted: the picture as it is coded, which is blurred.
 */
void gcv_saliency_set_foveation_source (GcvSaliency *saliency, const GcvFrame *frame);

gboolean gcv_saliency_needs_motion (const GcvSaliency *saliency, const GcvSaliencyParams *params);

/* @interval is the time in seconds since the last frame. Without @motion, no frame is a cut, and
 * gaze sees stills. Clear @result afterwards, also on failure. */
gboolean gcv_saliency_submit (GcvSaliency *saliency, const GcvFrame *frame, const GcvMotion *motion,
    gdouble interval, const GcvSaliencyParams *params, GcvSaliencyResult *result, GError **error);
/* Finds the regions, places and window, on the host, once the stream is done. Collecting does that
 * unless it has been called. */
void gcv_saliency_analyse (
    GcvSaliency *saliency, const GcvSaliencyParams *params, GcvSaliencyResult *result);
gboolean gcv_saliency_collect (GcvSaliency *saliency, const GcvSaliencyParams *params,
    GcvSaliencyResult *result, GError **error);

static inline gboolean
gcv_saliency_process (GcvSaliency *saliency, const GcvFrame *frame, const GcvMotion *motion,
    gdouble interval, const GcvSaliencyParams *params, GcvSaliencyResult *result, GError **error)
{
  return gcv_saliency_submit (saliency, frame, motion, interval, params, result, error) &&
      gcv_saliency_collect (saliency, params, result, error);
}

void gcv_saliency_result_clear (GcvSaliencyResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvSaliency, gcv_saliency_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvSaliencyResult, gcv_saliency_result_clear)

G_END_DECLS
