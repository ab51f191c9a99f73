/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the gradients around a keypoint to its angles and its descriptor, on either back end.
 *
 * The opencv profile takes every pixel of a window. The fast one is in patch.h. Votes are integers,
 * so their order does not matter. */
#pragma once

#include "cuda/sift/maths.h"
#include "cuda/sift/work.h"

/* Votes for one grey level of gradient. With the limit on sigma, no sum overflows. */
#define GCV_SIFT_VOTE_UNIT 4096.0f
#define GCV_SIFT_MAX_SIGMA 8.0f
/* The side of a window at that sigma, rounded up. */
#define GCV_SIFT_MAX_SPAN 192

#define GCV_SIFT_CELLS 4
#define GCV_SIFT_DIRECTIONS 8
#define GCV_SIFT_PEAK_RATIO 0.8f

/* A keypoint in the pixels of the layer that describes it. */
typedef struct
{
  GcvSiftPlane plane;
  gfloat x, y, sigma;
  gfloat angle, sine, cosine;
} GcvSiftKeypointFrame;

/* The pixels from (@left, @top) to (@right, @bottom) around (@x, @y). It may be empty. */
typedef struct
{
  gint x, y;
  gint left, top, right, bottom;
} GcvSiftWindow;

/* A gradient's share of a descriptor. It lies a fraction of the way from one cell or direction to
 * the next, and the cells count from the one before the first. */
typedef struct
{
  gfloat weight;
  gint row, column, direction;
  gfloat row_fraction, column_fraction, direction_fraction;
} GcvSiftVote;

/* Depends on the keypoint's row alone, so a found keypoint and a given one are treated alike. */
GCV_INLINE GcvSiftKeypointFrame
gcv_sift_locate (
    GcvSiftProfile profile, const GcvSiftPyramid *pyramid, const GcvSiftKeypoint *point)
{
  const gboolean opencv = profile == GCV_SIFT_PROFILE_OPENCV;
  /* The sigma half a layer past the last one searched. */
  const gfloat octave_end = opencv ? 3.5918786f : 2.3784142f;
  gfloat scale = 1 / gcv_sift_pixel_size (profile, 0);
  gint octave = 0;
  GcvSiftKeypointFrame frame;

  for (; 0.5f * point->size * scale >= octave_end && octave + 1 < pyramid->octave_count; octave++)
    scale *= 0.5f;
  frame.sigma = gcv_clampf (0.5f * point->size * scale, 0.5f, GCV_SIFT_MAX_SIGMA);

  const gint layer =
      (frame.sigma >= 1.7959393f) + (frame.sigma >= 2.2627417f) + (frame.sigma >= 2.8508759f);
  const gfloat reach = 4 * GCV_MAX_FRAME_SIDE;
  frame.plane = gcv_sift_octave_layer (&pyramid->octaves[octave], opencv ? layer : 0);
  frame.x = gcv_clampf ((point->x - gcv_sift_origin (profile)) * scale, -reach, reach);
  frame.y = gcv_clampf ((point->y - gcv_sift_origin (profile)) * scale, -reach, reach);
  frame.angle = gcv_sift_wrap_degrees (point->angle);
  gcv_sift_sincos (frame.angle, &frame.sine, &frame.cosine);
  return frame;
}

/* Leaves out the plane's outermost pixels, which have no central difference. */
GCV_INLINE GcvSiftWindow
gcv_sift_window (const GcvSiftKeypointFrame *frame, gfloat sigmas)
{
  const gint x = (gint) rintf (frame->x), y = (gint) rintf (frame->y);
  const gint radius = (gint) rintf (sigmas * frame->sigma);
  const GcvSiftWindow window = { x, y, MAX (x - radius, 1), MAX (y - radius, 1),
    MIN (x + radius, frame->plane.width - 2), MIN (y + radius, frame->plane.height - 2) };

  return window;
}

GCV_INLINE GcvSiftWindow
gcv_sift_orientation_window (const GcvSiftKeypointFrame *frame)
{
  return gcv_sift_window (frame, 4.5f);
}

/* Holds the turned square of five cells, each of three sigmas. */
GCV_INLINE GcvSiftWindow
gcv_sift_descriptor_window (const GcvSiftKeypointFrame *frame)
{
  return gcv_sift_window (frame, 7.5f * (fabsf (frame->sine) + fabsf (frame->cosine)));
}

/* The gradient at @at times @weight, in votes. */
GCV_INLINE gfloat
gcv_sift_gradient (const gfloat *at, gint stride, gfloat weight, gfloat *degrees)
{
  const gfloat x = at[1] - at[-1], y = at[stride] - at[-stride];

  *degrees = gcv_sift_direction (x, y);
  return gcv_sift_root (fmaf (x, x, y * y)) * (GCV_SIFT_VOTE_UNIT * weight);
}

/* The votes of the pixel at @at, which is (@dx, @dy) from the centre, for @bin of 0 to 36. */
GCV_INLINE guint32
gcv_sift_window_orientation (
    const GcvSiftKeypointFrame *frame, const gfloat *at, gint dx, gint dy, gint *bin)
{
  const gfloat falloff = (gfloat) (dx * dx + dy * dy) * (1 / (4.5f * frame->sigma * frame->sigma));
  gfloat degrees;
  const gfloat weight =
      gcv_sift_gradient (at, frame->plane.stride, gcv_sift_exp (-MIN (falloff, 10.0f)), &degrees);

  *bin = (gint) gcv_sift_round_product (degrees, GCV_SIFT_ORIENTATION_BINS / 360.0f);
  return gcv_sift_round_product (weight, 1);
}

/* These three take a bin of a histogram that has its neighbours on both sides. */
GCV_INLINE gfloat
gcv_sift_smooth_bin (const guint32 *votes)
{
  return fmaf (6, (gfloat) votes[0],
      fmaf (4, (gfloat) votes[-1] + (gfloat) votes[1], (gfloat) votes[-2] + (gfloat) votes[2]));
}

/* Of two equal neighbours the first is the peak, so only a flat histogram has none. */
GCV_INLINE gboolean
gcv_sift_is_peak (const gfloat *height, gfloat least)
{
  return (height[0] >= least) & (height[0] > height[-1]) & (height[0] >= height[1]);
}

GCV_INLINE gfloat
gcv_sift_peak_angle (const gfloat *height, gint bin)
{
  const gfloat before = height[0] - height[-1], after = height[0] - height[1];

  return gcv_sift_wrap_degrees (((gfloat) bin + 0.5f * (before - after) / (before + after)) *
      (360.0f / GCV_SIFT_ORIENTATION_BINS));
}

/* For the pixel at @at, which is (@dx, @dy) from the centre. Outside the cells the weight is 0. */
GCV_INLINE GcvSiftVote
gcv_sift_window_vote (const GcvSiftKeypointFrame *frame, const gfloat *at, gint dx, gint dy)
{
  const gfloat scale = 1 / (3 * frame->sigma);
  const gfloat sine = frame->sine * scale, cosine = frame->cosine * scale;
  const gfloat u = fmaf ((gfloat) dx, cosine, (gfloat) dy * sine);
  const gfloat v = fmaf ((gfloat) -dx, sine, (gfloat) dy * cosine);
  const gfloat reach = 0.5f * (GCV_SIFT_CELLS + 1);
  const gboolean inside = (fabsf (u) < reach) & (fabsf (v) < reach);
  const gfloat column = inside ? u + reach : 0, row = inside ? v + reach : 0;
  gfloat degrees;
  const gfloat weight = gcv_sift_gradient (
      at, frame->plane.stride, gcv_sift_exp (fmaf (u, u, v * v) * (-1.0f / 8)), &degrees);
  const gfloat direction = (frame->angle - degrees + 360) * (GCV_SIFT_DIRECTIONS / 360.0f);
  GcvSiftVote vote;

  vote.weight = inside ? weight : 0;
  vote.row = MIN ((gint) row, GCV_SIFT_CELLS);
  vote.column = MIN ((gint) column, GCV_SIFT_CELLS);
  vote.direction = (gint) direction & (GCV_SIFT_DIRECTIONS - 1);
  vote.row_fraction = row - (gfloat) vote.row;
  vote.column_fraction = column - (gfloat) vote.column;
  vote.direction_fraction = direction - (gfloat) (gint) direction;
  return vote;
}

/* Narrows [@left, @right] to the offsets that have |@start + offset * @slope| < @reach, give or
 * take one. */
GCV_INLINE void
gcv_sift_clip_span (gfloat start, gfloat slope, gfloat reach, gfloat *left, gfloat *right)
{
  const gfloat inverse = 1 / (fabsf (slope) < 1e-4f ? 1e-4f : slope);
  const gfloat middle = -start * inverse, half = (reach + 0.1f) * fabsf (inverse);

  *left = MAX (*left, middle - half);
  *right = MIN (*right, middle + half);
}

/* How many pixels of row @y, from @first on, may lie inside the cells. */
GCV_INLINE gint
gcv_sift_window_span (
    const GcvSiftKeypointFrame *frame, const GcvSiftWindow *window, gint y, gint *first)
{
  const gfloat dy = (gfloat) (y - window->y), reach = 7.5f * frame->sigma;
  gfloat left = (gfloat) (window->left - window->x), right = (gfloat) (window->right - window->x);

  gcv_sift_clip_span (dy * frame->sine, frame->cosine, reach, &left, &right);
  gcv_sift_clip_span (dy * frame->cosine, -frame->sine, reach, &left, &right);
  *first = window->x + (gint) ceilf (left);
  return MAX ((gint) floorf (right) - (gint) ceilf (left) + 1, 0);
}

/* What goes to one of the eight bins around a vote. Each of the three is 0 for the bin before the
 * vote, and 1 for the one after. */
GCV_INLINE guint32
gcv_sift_share (const GcvSiftVote *vote, gfloat row, gfloat column, gfloat direction)
{
  return gcv_sift_round_product (vote->weight * fabsf (vote->row_fraction - (1 - row)) *
          fabsf (vote->column_fraction - (1 - column)),
      fabsf (vote->direction_fraction - (1 - direction)));
}

/* No bin may exceed a fifth of the descriptor's length. */
GCV_INLINE guint32
gcv_sift_bin_limit (guint64 sum_of_squares)
{
  return (guint32) (0.2f * sqrtf ((gfloat) sum_of_squares));
}

/* What a clipped bin adds to the total that gcv_sift_descriptor_byte() wants. */
GCV_INLINE guint64
gcv_sift_bin_mass (GcvSiftDescriptorKind kind, guint32 votes)
{
  return (guint64) votes * (kind == GCV_SIFT_DESCRIPTOR_ROOTSIFT ? 1 : votes);
}

GCV_INLINE guint32
gcv_sift_descriptor_byte (GcvSiftDescriptorKind kind, guint32 votes, guint64 total)
{
  const gfloat value = (gfloat) (gint32) votes;
  const guint32 byte =
      gcv_sift_round_product (kind == GCV_SIFT_DESCRIPTOR_ROOTSIFT ? gcv_sift_root (value) : value,
          512 / sqrtf ((gfloat) MAX (total, 1)));

  return MIN (byte, 255u);
}
