/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SIFT's parameters, and the features that it gives. */
#pragma once

#include "cuda/core/array.h"

G_BEGIN_DECLS

#define GCV_SIFT_DESCRIPTOR_SIZE 128

typedef enum
{
  /* Tuned for live video. */
  GCV_SIFT_PROFILE_FAST,
  /* OpenCV's SIFT, without its quarter-pixel bias. */
  GCV_SIFT_PROFILE_OPENCV,
} GcvSiftProfile;

/* Both are in OpenCV's and COLMAP's order, and have an L2 norm of about 512. */
typedef enum
{
  GCV_SIFT_DESCRIPTOR_SIFT,
  /* COLMAP's default: divided by the sum, and the square root taken. */
  GCV_SIFT_DESCRIPTOR_ROOTSIFT,
} GcvSiftDescriptorKind;

/* Plain data without padding, so it can be copied and compared by the byte. */
typedef struct
{
  /* Picks the scale space and the way that it is sampled. */
  GcvSiftProfile profile;
  GcvSiftDescriptorKind descriptor_kind;
  /* The strongest so many are kept. 0 means gcv_sift_get_capacity(). */
  gint max_features;
  /* Every angle is 0. */
  gboolean upright;
  /* These two have OpenCV's meaning. */
  gfloat contrast_threshold;
  gfloat edge_threshold;
  /* The metres that a keypoint must lie between. A @max_depth of 0 is no limit. */
  gfloat min_depth, max_depth;
  /* Metres for each unit of a depth sample. A float would put 3000 mm beyond 3 m. */
  gdouble depth_scale;
} GcvSiftParams;

/* A row of the keypoints array. The centre of the first pixel is (0, 0). */
typedef struct
{
  gfloat x, y;
  /* Twice the Gaussian's sigma, in pixels. */
  gfloat size;
  /* Degrees clockwise, from 0 to under 360. */
  gfloat angle;
  gfloat response;
  /* Metres, or 0 without a depth picture. */
  gfloat depth;
} GcvSiftKeypoint;

#define GCV_SIFT_KEYPOINT_COLUMNS 6

typedef struct
{
  gint count;
  /* More were found than the limit allows. */
  gboolean truncated;
  /* f32 [count, 6] and u8 [count, 128], also when @count is 0. */
  GcvArray *keypoints;
  GcvArray *descriptors;
  /* Between submitting and collecting, in device memory: the count, of which @count is only a
   * bound, and whether collecting will read the frame again and replace the arrays. Else NULL. */
  const gint *pending_count;
  const gboolean *pending_redo;
} GcvSiftFeatures;

static inline void
gcv_sift_features_clear (GcvSiftFeatures *features)
{
  gcv_array_clear (&features->keypoints);
  gcv_array_clear (&features->descriptors);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvSiftFeatures, gcv_sift_features_clear)

G_END_DECLS
