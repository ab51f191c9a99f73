/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of the five channels, for both back ends. */
#pragma once

#include "cuda/image/colour.h"
#include "cuda/saliency/itti/maps.h"

#define GCV_DARKEST_COLOUR 25.5f
#define GCV_WEAKEST_MOTION 3.0f
#define GCV_ORIENTATION_FADE 5
#define GCV_B9_RADIUS 4
#define GCV_B9_TAPS (2 * GCV_B9_RADIUS + 1)

GCV_INLINE gfloat
gcv_intensity (GcvRgb rgb)
{
  return (rgb.r + rgb.g + rgb.b) * (1.0f / 3);
}

GCV_INLINE void
gcv_opponent_colours (GcvRgb rgb, gfloat *red_green, gfloat *blue_yellow)
{
  const gfloat intensity = gcv_intensity (rgb);
  /* Scales r + g + b to 255, after which none of the four colours can pass 255. */
#ifdef __CUDA_ARCH__
  const gfloat quotient = __fdividef (85.0f, intensity);
#else
  const gfloat quotient = 85.0f / intensity;
#endif
  const gfloat scale = intensity < GCV_DARKEST_COLOUR ? 0 : quotient;
  const gfloat red = fmaf (-0.5f, rgb.g + rgb.b, rgb.r);
  const gfloat green = fmaf (-0.5f, rgb.r + rgb.b, rgb.g);
  const gfloat blue = fmaf (-0.5f, rgb.r + rgb.g, rgb.b);
  const gfloat yellow = -2 * (blue + fabsf (rgb.r - rgb.g));

  *red_green = scale * (gcv_positive (red) - gcv_positive (green));
  *blue_yellow = scale * (gcv_positive (blue) - gcv_positive (yellow));
}

/* Returns the flicker, and moves @running_mean towards @intensity. */
GCV_INLINE gfloat
gcv_flicker (gfloat intensity, gfloat lag, gfloat *running_mean)
{
  const gfloat change = intensity - *running_mean;

  *running_mean = fmaf (-lag, change, intensity);
  return fabsf (change);
}

/* Reichardt's detector, for movement from the cell at @from to the one at @to. */
GCV_INLINE gfloat
gcv_motion (const gfloat *now, const gfloat *before, gint from, gint to)
{
  const gfloat response = now[to] * before[from] - before[to] * now[from];

  return response < GCV_WEAKEST_MOTION ? 0 : response;
}

/* Writes one cell of the four motion pyramids, and of the history. */
GCV_INLINE void
gcv_derive_motion (
    const GcvPyramids *pyramids, GcvMotionHistory history, gint level, gint x, gint y)
{
  const gint width = pyramids->levels[level].width, height = pyramids->levels[level].height;
  const gint at = y * width + x;
  const gfloat *now = gcv_pyramid_level (pyramids, GCV_PYRAMID_INTENSITY, level);
  const gfloat *before = gcv_pyramid_level (pyramids, history.before, level);
  /* A cell compared with itself gives 0, as a neighbour outside would. */
  const gfloat motion[GCV_DIRECTIONS] = {
    gcv_motion (now, before, x > 0 ? at - 1 : at, at),
    gcv_motion (now, before, y + 1 < height ? at + width : at, at),
    gcv_motion (now, before, x + 1 < width ? at + 1 : at, at),
    gcv_motion (now, before, y > 0 ? at - width : at, at),
  };

  gcv_pyramid_level (pyramids, history.after, level)[at] = now[at];
  GCV_UNROLL
  for (gint i = 0; i < GCV_DIRECTIONS; i++)
    gcv_pyramid_level (pyramids, GCV_PYRAMID_MOTION + i, level)[at] = motion[i];
}

/* Modulating a picture with a wave, blurring it and taking the magnitude is the same as filtering
 * it with the blur's taps times that wave. The waves are separable, so five filters serve both axes
 * of all four orientations. */
typedef enum
{
  GCV_WAVE_NONE,
  /* 2.6 radians a cell. */
  GCV_WAVE_COS,
  GCV_WAVE_SIN,
  /* 2.6 / sqrt (2) radians a cell. */
  GCV_WAVE_DIAGONAL_COS,
  GCV_WAVE_DIAGONAL_SIN,
  GCV_WAVES,
} GcvWave;

/* B9 times @wave around @centre. Cells outside the picture must hold 0. */
GCV_INLINE gfloat
gcv_wave_filter (GcvWave wave, const gfloat *centre, gint stride)
{
  const gfloat b9[GCV_B9_RADIUS + 1] = { 70.0f / 256, 56.0f / 256, 28.0f / 256, 8.0f / 256,
    1.0f / 256 };
  const gfloat waves[GCV_WAVES][GCV_B9_RADIUS + 1] = {
    { 1, 1, 1, 1, 1 },
    { 1, -0.856888753f, 0.468516671f, 0.053955421f, -0.560984257f },
    { 0, 0.515501372f, -0.883454656f, 0.998543345f, -0.827826469f },
    { 1, -0.264496030f, -0.860083700f, 0.719473479f, 0.479487942f },
    { 0, 0.964386774f, -0.510152947f, -0.694519916f, 0.877548468f },
  };
  const gboolean odd = wave == GCV_WAVE_SIN || wave == GCV_WAVE_DIAGONAL_SIN;
  gfloat sum = odd ? 0 : b9[0] * centre[0];

  GCV_UNROLL
  for (gint i = 1; i <= GCV_B9_RADIUS; i++) {
    const gfloat ahead = centre[i * stride], behind = centre[-i * stride];

    sum = fmaf (b9[i] * waves[wave][i], odd ? ahead - behind : ahead + behind, sum);
  }
  return sum;
}

/* What makes up for the taps of B9 that fall outside, at a @position inside. */
GCV_INLINE gfloat
gcv_b9_border_gain (gint position, gint size)
{
  const gint before = position, after = size - 1 - position;
  const gint lost = 56 * ((before < 1) + (after < 1)) + 28 * ((before < 2) + (after < 2)) +
      8 * ((before < 3) + (after < 3)) + (before < 4) + (after < 4);

  return 256.0f / (gfloat) (256 - lost);
}

/* The fade of the orientation pyramids, along an axis of @level. */
GCV_INLINE gfloat
gcv_orientation_fade (const GcvLevel *level, gint position, gint size)
{
  const gint fade = MIN (GCV_ORIENTATION_FADE, MIN (level->width, level->height) / 2);

  return gcv_fade (position, size, fade);
}

GCV_INLINE gfloat
gcv_magnitude (gfloat real, gfloat imaginary)
{
  return sqrtf (fmaf (real, real, imaginary * imaginary));
}

/* @rows points at a cell in the first of five planes, which are @plane_size apart and hold the band
 * filtered along its rows with each wave. */
GCV_INLINE void
gcv_orientations (const gfloat *rows, gint plane_size, gint stride, gfloat energy[GCV_DIRECTIONS])
{
  const gfloat *cosines = rows + GCV_WAVE_DIAGONAL_COS * plane_size;
  const gfloat *sines = rows + GCV_WAVE_DIAGONAL_SIN * plane_size;
  const gfloat cos_cos = gcv_wave_filter (GCV_WAVE_DIAGONAL_COS, cosines, stride);
  const gfloat cos_sin = gcv_wave_filter (GCV_WAVE_DIAGONAL_SIN, cosines, stride);
  const gfloat sin_cos = gcv_wave_filter (GCV_WAVE_DIAGONAL_COS, sines, stride);
  const gfloat sin_sin = gcv_wave_filter (GCV_WAVE_DIAGONAL_SIN, sines, stride);

  energy[0] = gcv_magnitude (
      gcv_wave_filter (GCV_WAVE_COS, rows, stride), gcv_wave_filter (GCV_WAVE_SIN, rows, stride));
  energy[1] = gcv_magnitude (cos_cos + sin_sin, cos_sin - sin_cos);
  energy[2] =
      gcv_magnitude (gcv_wave_filter (GCV_WAVE_NONE, rows + GCV_WAVE_COS * plane_size, stride),
          gcv_wave_filter (GCV_WAVE_NONE, rows + GCV_WAVE_SIN * plane_size, stride));
  energy[3] = gcv_magnitude (cos_cos - sin_sin, cos_sin + sin_cos);
}

/* The surround cell under @position of a centre level. */
GCV_INLINE gint
gcv_surround_index (gint position, gint centre_size, gint surround_size)
{
  return MIN (position / (centre_size / surround_size), surround_size - 1);
}

/* What a surround that exceeds its centre counts for: orientation keeps only the positive part. */
GCV_INLINE gfloat
gcv_surround_sign (gint pyramid)
{
  return pyramid >= GCV_PYRAMID_ORIENTATION && pyramid < GCV_PYRAMID_MOTION ? 0.0f : -1.0f;
}

GCV_INLINE gfloat
gcv_contrast (gfloat centre, gfloat surround, gfloat surround_sign)
{
  const gfloat difference = centre - surround;

  return gcv_greater (difference, surround_sign * difference);
}
