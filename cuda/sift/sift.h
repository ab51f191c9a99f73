/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SIFT: finds a frame's keypoints, and describes them. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/frame.h"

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

/* Where keypoints may lie. Each picture is in the device's memory, of any size, or NULL. */
typedef struct
{
  /* Keypoints are dropped where it is black. */
  const GcvFrame *mask;
  /* GRAY16. Keypoints are dropped where it is 0 or out of range. */
  const GcvFrame *depth;
} GcvSiftMasks;

typedef struct
{
  gint count;
  /* More were found than the limit allows. */
  gboolean truncated;
  /* f32 [count, 6] and u8 [count, 128], also when @count is 0. */
  GcvArray *keypoints;
  GcvArray *descriptors;
} GcvSiftFeatures;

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

/* Fills @features, strongest first, and waits for the stream. @masks may be NULL. */
gboolean gcv_sift_extract (GcvSift *sift, const GcvFrame *frame, const GcvSiftMasks *masks,
    GcvSiftFeatures *features, GError **error);

/* The same for the caller's @keypoints, in host memory: one row for each, in their order. With
 * @orient, each angle is replaced by the dominant one. */
gboolean gcv_sift_describe (GcvSift *sift, const GcvFrame *frame, const GcvSiftKeypoint *keypoints,
    gint count, gboolean orient, GcvSiftFeatures *features, GError **error);

static inline void
gcv_sift_features_clear (GcvSiftFeatures *features)
{
  gcv_array_clear (&features->keypoints);
  gcv_array_clear (&features->descriptors);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvSift, gcv_sift_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvSiftFeatures, gcv_sift_features_clear)

G_END_DECLS
