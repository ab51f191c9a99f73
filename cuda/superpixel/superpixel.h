/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bayesian adaptive superpixels (Uziel, Ronen and Freifeld, 2019) that follow a video.
 *
 * Every region is one 4-connected component, and both back ends give the same bytes. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/motion/motion.h"
#include "cuda/superpixel/seeds.h"
#include "cuda/superpixel/stages.h"

G_BEGIN_DECLS

typedef struct
{
  /* The target. It is lowered to gcv_superpixel_get_max_count(). */
  gint count;
  /* The Potts weight: what a pixel pays for each neighbour in another region. */
  gdouble smoothness;
  /* On a scale where lightness runs from 0 to 1. Larger gives more regular shapes. */
  gdouble colour_sigma;
  /* Larger gives fewer merges, and so fewer splits. */
  gdouble alpha;
  /* If FALSE, colour has no say in where the regions are small or large. */
  gboolean split_merge;
  /* If FALSE, every frame is a still. */
  gboolean temporal;
} GcvSuperpixelParams;

#define GCV_SUPERPIXEL_PARAMS_DEFAULT \
  { \
    .count = 1000, .smoothness = 7, .colour_sigma = 0.018, .alpha = 0.5, .split_merge = TRUE, \
    .temporal = TRUE \
  }

typedef enum
{
  GCV_SUPERPIXEL_WARM_START,
  /* All ids are new: the frame is a still or the first, the size or the count has jumped, or a
   * mask has come, gone or been empty. */
  GCV_SUPERPIXEL_COLD_START,
  /* The same, because the frame shows another scene than the last. */
  GCV_SUPERPIXEL_SCENE_CUT,
} GcvSuperpixelStart;

typedef struct
{
  gint count;
  GcvSuperpixelStart start;
  /* Above every id so far. */
  gint64 next_id;
  /* i32 [height, width]: rows of @regions, or -1 where a mask excludes a pixel. */
  GcvArray *labels;
  /* f32 [count, 6]: x, y, area, R, G, B. */
  GcvArray *regions;
  /* i64 [count]: an id lasts as long as its region, and is never used again. */
  GcvArray *ids;
  /* i32 [edges, 2]: the rows that share a pixel edge, lower first, sorted. */
  GcvArray *neighbours;
  /* i64 [count]: for an id that is new in this frame, the one it came from. Otherwise -1. */
  GcvArray *parents;
  /* f32 [count, 2]: how far each has moved since the last frame, in pixels. */
  GcvArray *motion;
  /* Until it is collected: in device memory, whether collecting will read the frame again, or NULL
   * if it will not. */
  const gboolean *pending_cut;
} GcvSuperpixelResult;

typedef struct _GcvSuperpixel GcvSuperpixel;

/* Takes its memory with the first frame, and again only if the size or the count needs it. */
GcvSuperpixel *gcv_superpixel_new (GcvStream *stream, gint64 first_id);
/* For tests that look at what each stage leaves. */
GcvSuperpixel *gcv_superpixel_new_with_stages (GcvStream *stream, const GcvSpStages *stages);
void gcv_superpixel_free (GcvSuperpixel *self);

gint gcv_superpixel_get_max_count (gint width, gint height);

/* For the next frame, which has the same size: its superpixels, as many as the count, cover only
 * what @mask includes. It has been updated once since the last frame. May be NULL. */
void gcv_superpixel_set_mask (GcvSuperpixel *self, const GcvMask *mask);

/* The next frame does not follow on from the last. */
void gcv_superpixel_restart (GcvSuperpixel *self);

/* Takes @result's arrays, which the caller clears after a success. The pixels stay as they are
 * until the frame is collected. Only at a scene cut does that start more work. @motion is the
 * frame's, and is collected first. Without one, the frame is a still. */
gboolean gcv_superpixel_submit (GcvSuperpixel *self, const GcvFrame *frame, const GcvMotion *motion,
    const GcvSuperpixelParams *params, GcvSuperpixelResult *result, GError **error);
gboolean gcv_superpixel_collect (GcvSuperpixel *self, GcvSuperpixelResult *result, GError **error);

static inline gboolean
gcv_superpixel_process (GcvSuperpixel *self, const GcvFrame *frame, const GcvMotion *motion,
    const GcvSuperpixelParams *params, GcvSuperpixelResult *result, GError **error)
{
  return gcv_superpixel_submit (self, frame, motion, params, result, error) &&
      gcv_superpixel_collect (self, result, error);
}

void gcv_superpixel_result_clear (GcvSuperpixelResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvSuperpixel, gcv_superpixel_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvSuperpixelResult, gcv_superpixel_result_clear)

G_END_DECLS
