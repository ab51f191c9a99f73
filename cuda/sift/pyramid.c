/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/sift/pyramid.h"

/* The blur that a frame is taken to have already. */
#define FRAME_SIGMA 0.5
#define FAST_MAX_OCTAVES 5
#define ROW_ALIGNMENT 32

static void
filter_init (GcvSiftFilter *filter, gdouble sigma, gint radius)
{
  gdouble sum = 0;

  for (gint i = -radius; i <= radius; i++)
    sum += exp (-0.5 * i * i / (sigma * sigma));
  filter->radius = radius;
  for (gint i = 0; i <= radius; i++)
    filter->taps[i] = (gfloat) (exp (-0.5 * i * i / (sigma * sigma)) / sum);
}

static void
init_filters (GcvSiftPyramid *pyramid)
{
  const GcvSiftProfile profile = pyramid->profile;
  const gint layers = gcv_sift_layers (profile);
  gdouble source = FRAME_SIGMA / gcv_sift_pixel_size (profile, 0);

  for (gint i = 0; i < layers + 3; i++) {
    const gdouble target = gcv_sift_base_sigma (profile) * exp2 ((gdouble) i / layers);
    const gdouble sigma = sqrt (target * target - source * source);

    filter_init (&pyramid->filters[i], sigma,
        profile == GCV_SIFT_PROFILE_OPENCV ? (gint) lrint (8 * sigma + 1) / 2
                                           : gcv_sift_fast_radius (i));
    if (i == 0 || profile == GCV_SIFT_PROFILE_OPENCV)
      source = target;
  }
}

void
gcv_sift_pyramid_init (
    GcvSiftPyramid *pyramid, GcvSiftProfile profile, gint width, gint height, GcvArena *arena)
{
  const gboolean opencv = profile == GCV_SIFT_PROFILE_OPENCV;
  const gint stored_layers = opencv ? GCV_SIFT_OPENCV_LAYERS + 3 : 1;
  const gint max_octaves = opencv ? GCV_SIFT_MAX_OCTAVES : FAST_MAX_OCTAVES;

  *pyramid = (GcvSiftPyramid){ .profile = profile, .frame_width = width, .frame_height = height };
  init_filters (pyramid);

  width *= opencv ? 2 : 1;
  height *= opencv ? 2 : 1;
  do {
    GcvSiftOctave *octave = &pyramid->octaves[pyramid->octave_count++];
    const gint stride = gcv_div_up (width, ROW_ALIGNMENT) * ROW_ALIGNMENT;

    octave->layer_step = stride * height;
    octave->base = (GcvSiftPlane){ .width = width, .height = height, .stride = stride };
    octave->base.data =
        gcv_arena_array (arena, gfloat, (gsize) stored_layers * octave->layer_step + 2 * stride);
    octave->first_site = pyramid->site_count;
    pyramid->site_count += (guint32) gcv_sift_layers (profile) * width * height;
    width /= 2;
    height /= 2;
  } while (pyramid->octave_count < max_octaves && MIN (width, height) > 2 * GCV_SIFT_BORDER);
}
