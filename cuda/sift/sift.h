/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SIFT: finds a frame's keypoints, and describes them. */
#pragma once

#include "cuda/sift/work.h"

G_BEGIN_DECLS

/* Where keypoints may lie. Each picture is in the device's memory, of any size, or NULL. */
typedef struct
{
  /* Keypoints are dropped where it is black. */
  const GcvFrame *mask;
  /* GRAY16. Keypoints are dropped where it is 0 or out of range. */
  const GcvFrame *depth;
} GcvSiftMasks;

typedef struct _GcvSift GcvSift;

void gcv_sift_params_init (GcvSiftParams *params, GcvSiftProfile profile);
/* An empty range only fails a frame that comes with a depth picture. This asks beforehand. */
gboolean gcv_sift_check_depth_range (const GcvSiftParams *params, GError **error);

/* For frames of @width by @height. @stream must outlive it. */
GcvSift *gcv_sift_new (
    GcvStream *stream, gint width, gint height, const GcvSiftParams *params, GError **error);
void gcv_sift_free (GcvSift *sift);

/* Takes effect from the next frame. Allocates only if the profile changes or the capacity grows. */
gboolean gcv_sift_set_params (GcvSift *sift, const GcvSiftParams *params, GError **error);
/* The most keypoints that a frame can give. */
gint gcv_sift_get_capacity (const GcvSift *sift);

/* Takes @features' arrays. @masks may be NULL. All pixels stay as they are until it is collected.
 */
gboolean gcv_sift_submit (GcvSift *sift, const GcvFrame *frame, const GcvSiftMasks *masks,
    GcvSiftFeatures *features, GError **error);
/* Completes @features, strongest first. */
gboolean gcv_sift_collect (GcvSift *sift, GcvSiftFeatures *features, GError **error);

static inline gboolean
gcv_sift_extract (GcvSift *sift, const GcvFrame *frame, const GcvSiftMasks *masks,
    GcvSiftFeatures *features, GError **error)
{
  return gcv_sift_submit (sift, frame, masks, features, error) &&
      gcv_sift_collect (sift, features, error);
}

/* The same for the caller's @keypoints, in host memory: one row for each, in their order. With
 * @orient, each angle is replaced by the dominant one. */
gboolean gcv_sift_describe (GcvSift *sift, const GcvFrame *frame, const GcvSiftKeypoint *keypoints,
    gint count, gboolean orient, GcvSiftFeatures *features, GError **error);

/* For tests, which look at what each stage left and lower its capacities. */
GcvSiftWork *gcv_sift_get_work (GcvSift *sift);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvSift, gcv_sift_free)

G_END_DECLS
