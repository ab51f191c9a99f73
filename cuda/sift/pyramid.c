/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/sift/pyramid.h"

/* The blur that a frame is taken to have already. */
#define FRAME_SIGMA 0.5
#define ROW_ALIGNMENT 32
/* Moves each row of levels on to other banks of a GPU's cache. */
#define BANK_SHIFT 16

static gint
round_up (gint value, gint multiple)
{
  return gcv_div_up (value, multiple) * multiple;
}

/* Tap @distance of the filter that adds @variance. */
static gdouble
gaussian (gdouble variance, gint radius, gint distance)
{
  gdouble sum = 0;

  for (gint i = -radius; i <= radius; i++)
    sum += exp (-0.5 * i * i / variance);
  return exp (-0.5 * distance * distance / variance) / sum;
}

static gdouble
layer_variance (GcvSiftProfile profile, gint layer)
{
  return pow (gcv_sift_base_sigma (profile), 2) * exp2 (2.0 * layer / gcv_sift_layers (profile));
}

static void
init_opencv_filters (GcvSiftFilter *filters)
{
  gdouble source = pow (2 * FRAME_SIGMA, 2);

  for (gint layer = 0; layer < GCV_SIFT_FILTERS; layer++) {
    const gdouble variance = layer_variance (GCV_SIFT_PROFILE_OPENCV, layer) - source;
    GcvSiftFilter *filter = &filters[layer];

    filter->radius = (gint) lrint (8 * sqrt (variance) + 1) / 2;
    for (gint i = 0; i <= filter->radius; i++)
      filter->taps[i] = (gfloat) gaussian (variance, filter->radius, i);
    source += variance;
  }
}

/* The centre takes up the rounding, so that a flat picture stays as it is. */
static void
init_fast_filter (GcvSiftFilter *filter, gdouble variance)
{
  const gint total = 1 << GCV_SIFT_WEIGHT_BITS;

  filter->radius = MIN ((gint) lrint (3 * sqrt (variance)), GCV_SIFT_FAST_RADIUS);
  filter->weights[0] = total;
  for (gint i = 1; i <= filter->radius; i++) {
    filter->weights[i] = (guint16) lrint (total * gaussian (variance, filter->radius, i));
    filter->weights[0] -= 2 * filter->weights[i];
  }
}

static void
init_fast_filters (GcvSiftFilter *filters)
{
  const gdouble frame = pow (FRAME_SIGMA, 2), base = layer_variance (GCV_SIFT_PROFILE_FAST, 0);

  init_fast_filter (&filters[0], base - frame);
  for (gint layer = 1; layer < GCV_SIFT_FAST_LAYERS + 3; layer++)
    init_fast_filter (&filters[layer], layer_variance (GCV_SIFT_PROFILE_FAST, layer) - base);
  init_fast_filter (&filters[GCV_SIFT_FAST_FRAME_HALVING], 4 * base - frame);
}

static const GcvSiftBand *
upload_bands (const GcvSiftFilter *filters, GcvArena *arena)
{
  GcvSiftBand bands[GCV_SIFT_FILTERS] = { 0 };

  for (gint index = 0; index < GCV_SIFT_FILTERS; index++) {
    guint16 (*centre)[2] = &bands[index].pairs[GCV_SIFT_BAND_REACH];

    for (gint i = -filters[index].radius; i <= filters[index].radius; i++)
      centre[i][0] = centre[i - 1][1] = filters[index].weights[abs (i)];
  }
  return gcv_arena_upload (arena, bands, sizeof bands);
}

void
gcv_sift_pyramid_init (
    GcvSiftPyramid *pyramid, GcvSiftProfile profile, gint width, gint height, GcvArena *arena)
{
  const gboolean opencv = profile == GCV_SIFT_PROFILE_OPENCV;
  const gint max_octaves = opencv ? GCV_SIFT_MAX_OCTAVES : GCV_SIFT_FAST_OCTAVES;
  const gsize pixel_size = opencv ? sizeof (gfloat) : sizeof (guint16);

  *pyramid = (GcvSiftPyramid){ .profile = profile, .frame_width = width, .frame_height = height };
  if (opencv) {
    init_opencv_filters (pyramid->filters);
  } else {
    init_fast_filters (pyramid->filters);
    pyramid->bands = upload_bands (pyramid->filters, arena);
  }

  width *= opencv ? 2 : 1;
  height *= opencv ? 2 : 1;
  do {
    GcvSiftOctave *octave = &pyramid->octaves[pyramid->octave_count++];
    const gint stride = opencv ? round_up (width, ROW_ALIGNMENT)
                               : round_up (width + 1, GCV_SIFT_FAST_TILE_WIDTH) + BANK_SHIFT;
    const gint rows = opencv ? GCV_SIFT_STORED_LAYERS * height + 2
                             : round_up (height + 1, GCV_SIFT_FAST_TILE_HEIGHT);

    octave->layer_step = stride * height;
    octave->base = (GcvSiftPlane){ .width = width, .height = height, .stride = stride };
    octave->base.data = gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, pixel_size * rows * stride);
    octave->first_site = pyramid->site_count;
    pyramid->site_count += (guint32) gcv_sift_layers (profile) * width * height;
    width /= 2;
    height /= 2;
  } while (pyramid->octave_count < max_octaves && MIN (width, height) > 2 * GCV_SIFT_BORDER);
}
