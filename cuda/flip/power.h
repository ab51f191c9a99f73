/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Powers and roots to about two parts in ten million: from the GPU's special function unit, and on
 * the CPU from series that the compiler can vectorise. */
#pragma once

#include "cuda/core/common.h"

#include <float.h>

/* The series of atanh, on a mantissa between the roots of 1/2 and 2. */
GCV_INLINE gfloat
gcv_flip_log2_series (gfloat value)
{
  const guint32 bits = gcv_float_bits (value);
  const gint exponent = (gint) (bits - gcv_float_bits (0.70710678f)) >> 23;
  const gfloat mantissa = gcv_bits_float (bits - ((guint32) exponent << 23));
  const gfloat s = (mantissa - 1) / (mantissa + 1);
  const gfloat t = s * s;
  const gfloat sum = 1 + t * (1.0f / 3 + t * (1.0f / 5 + t * (1.0f / 7 + t * (1.0f / 9))));

  return (gfloat) (2 / G_LN2) * s * sum + (gfloat) exponent;
}

/* For @value from -125 to 125. */
GCV_INLINE gfloat
gcv_flip_exp2_series (gfloat value)
{
  const gint whole = (gint) (value + 127.5f) - 127;
  const gfloat t = (value - (gfloat) whole) * (gfloat) G_LN2;
  const gfloat tail = 1.0f / 24 + t * (1.0f / 120 + t * (1.0f / 720 + t * (1.0f / 5040)));
  const gfloat sum = 1 + t * (1 + t * (1.0f / 2 + t * (1.0f / 6 + t * tail)));

  return gcv_bits_float (gcv_float_bits (sum) + ((guint32) whole << 23));
}

/* For a positive @exponent. A @base of 0 gives exactly 0. */
GCV_INLINE gfloat
gcv_flip_pow (gfloat base, gfloat exponent)
{
#ifdef __CUDA_ARCH__
  gfloat logarithm, power;

  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(base));
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(logarithm * exponent));
  return power;
#else
  const gfloat power =
      gcv_flip_exp2_series (gcv_clampf (gcv_flip_log2_series (base) * exponent, -125, 125));

  return base >= FLT_MIN ? power : 0;
#endif
}

GCV_INLINE gfloat
gcv_flip_sqrt (gfloat value)
{
#ifdef __CUDA_ARCH__
  gfloat root;

  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
  return root;
#else
  return sqrtf (value);
#endif
}

GCV_INLINE gfloat
gcv_flip_reciprocal (gfloat value)
{
#ifdef __CUDA_ARCH__
  gfloat reciprocal;

  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(value));
  return reciprocal;
#else
  return 1 / value;
#endif
}

/* Clamps to 0..1, which the GPU does for free with the instruction that made @value. */
GCV_INLINE gfloat
gcv_flip_saturate (gfloat value)
{
#ifdef __CUDA_ARCH__
  return __saturatef (value);
#else
  return gcv_clampf (value, 0, 1);
#endif
}
