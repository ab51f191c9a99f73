/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The model of Itti, Koch and Niebur, at the defaults of the iLab toolkit. */
#pragma once

#include "cuda/saliency/itti/work.h"

G_BEGIN_DECLS

/* Each tier adds up the one before it, and is normalised in turn. */
typedef enum
{
  GCV_TIER_CONTRASTS,
  GCV_TIER_PYRAMIDS,
  GCV_TIER_CHANNELS,
  GCV_TIER_SALIENCY,
  GCV_TIERS,
} GcvTier;

typedef struct _GcvItti GcvItti;

/* Lives in @arena, which the caller checks. Free with g_free(). */
GcvItti *gcv_itti_new (GcvStream *stream, GcvArena *arena, gint width, gint height);

/* Where gcv_itti_predict() leaves the saliency map. */
GcvPlane gcv_itti_get_map (const GcvItti *itti);
/* Records the pyramids of @frame. @interval is the time in
 * seconds since the last frame, or negative if there was none. */
void gcv_itti_preprocess (GcvItti *itti, const GcvFrame *frame, gdouble interval);
/* The mean change of intensity around every eighth pixel, once gcv_itti_preprocess() has run. */
GcvPlane gcv_itti_get_flicker (const GcvItti *itti);
/* Records the rest. Flicker and motion are left out if *@ignore_change, which branch @flag_branch
 * writes. It may be NULL. */
void gcv_itti_predict (
    GcvItti *itti, const GcvIttiParams *params, const gboolean *ignore_change, gint flag_branch);

/* The stages' results, for tests. */
const GcvPyramids *gcv_itti_get_pyramids (const GcvItti *itti);
const GcvMaps *gcv_itti_get_maps (const GcvItti *itti, GcvTier tier, gboolean normalised);

G_END_DECLS
