/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Functions that, unlike those of libm, round alike on both back ends and can be vectorised. */
#pragma once

#include "cuda/core/common.h"

#include <string.h>

/* The integer nearest to @a * @b, from 0 to 2^23. A GPU converts at an eighth of this rate. */
GCV_INLINE guint32
gcv_sift_round_product (gfloat a, gfloat b)
{
  return gcv_float_bits (fmaf (a, b, 0x1p23f)) - gcv_float_bits (0x1p23f);
}

/* For numbers only. GCC vectorises the comparisons, and a GPU has the functions as instructions. */
#ifdef __CUDA_ARCH__
#define gcv_sift_lesser fminf
#define gcv_sift_greater fmaxf
#else
#define gcv_sift_lesser MIN
#define gcv_sift_greater MAX
#endif

/* Newton's method from a guess made of the bits. Unlike an exact division or root, these two have
 * no branches on a GPU. For @x from 0 up; good to six and five digits. */
GCV_INLINE gfloat
gcv_sift_reciprocal (gfloat x)
{
  gfloat y = gcv_bits_float (0x7ef311c7 - gcv_float_bits (x));
  const gfloat error = fmaf (-x, y, 1);

  y = fmaf (y, fmaf (error, error, error), y);
  return fmaf (y, fmaf (-x, y, 1), y);
}

GCV_INLINE gfloat
gcv_sift_root (gfloat x)
{
  const gfloat guess = gcv_bits_float (0x5f375a86 - (gcv_float_bits (x) >> 1));
  const gfloat y = guess * fmaf (-0.5f * x * guess, guess, 1.5f), root = x * y;

  return root * fmaf (-0.5f * root, y, 1.5f);
}

/* Good to six digits for |@x| up to 2, and to three up to 10. */
GCV_INLINE gfloat
gcv_sift_exp (gfloat x)
{
  const gfloat t = x * (1.0f / 8);
  gfloat y = fmaf (t, 1.0f / 720, 1.0f / 120);

  y = fmaf (t, fmaf (t, fmaf (t, fmaf (t, fmaf (t, y, 1.0f / 24), 1.0f / 6), 0.5f), 1), 1);
  y *= y;
  y *= y;
  return y * y;
}

/* The direction of (@x, @y) in degrees from 0 to 360, within 0.01. The polynomial is the one that
 * OpenCV's SIFT uses, so that samples fall into the same bins. */
GCV_INLINE gfloat
gcv_sift_direction (gfloat x, gfloat y)
{
  const gfloat across = fabsf (x), down = fabsf (y);
  const gfloat t = gcv_sift_lesser (across, down) *
      gcv_sift_reciprocal (gcv_sift_greater (across, down) + 1e-16f);
  const gfloat u = t * t;
  gfloat angle = t * fmaf (u, fmaf (u, fmaf (u, -2.5397246f, 8.9140005f), -18.667446f), 57.283627f);

  angle = across < down ? 90 - angle : angle;
  angle = x < 0 ? 180 - angle : angle;
  return y < 0 ? 360 - angle : angle;
}

/* From 0 to under 360. */
GCV_INLINE gfloat
gcv_sift_wrap_degrees (gfloat degrees)
{
  const gfloat wrapped = fmaf (-360, floorf (degrees * (1.0f / 360)), degrees);

  return wrapped >= 0 && wrapped < 360 ? wrapped : 0;
}

/* For 0 to 360 @degrees: Taylor series for a quarter of (@degrees - 180), doubled twice. */
GCV_INLINE void
gcv_sift_sincos (gfloat degrees, gfloat *sine, gfloat *cosine)
{
  const gfloat t = (degrees - 180) * (gfloat) (G_PI / 720);
  const gfloat u = t * t;
  const gfloat s = t * fmaf (u, fmaf (u, fmaf (u, -1.0f / 5040, 1.0f / 120), -1.0f / 6), 1);
  const gfloat c =
      fmaf (u, fmaf (u, fmaf (u, fmaf (u, 1.0f / 40320, -1.0f / 720), 1.0f / 24), -0.5f), 1);
  const gfloat half_sine = 2 * s * c, half_cosine = fmaf (-2 * s, s, 1);

  *sine = -2 * half_sine * half_cosine;
  *cosine = fmaf (2 * half_sine, half_sine, -1);
}
