/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes a frame's pixels, on either back end. A pixel takes the chroma sample that
 * covers it. Positions must be inside the frame. */
#pragma once

#include "cuda/image/colour.h"
#include "cuda/image/frame.h"

/* Wide samples are read by the byte, because a stride may be odd. */
GCV_INLINE guint
gcv_frame_sample (const GcvFrame *frame, gint component, gint x, gint y)
{
  const guint8 *at = gcv_component_at (&frame->components[component], x, y);

  if (frame->sample == GCV_SAMPLE_U8)
    return at[0];
  return frame->sample == GCV_SAMPLE_U16_LE ? at[0] | at[1] << 8 : at[0] << 8 | at[1];
}

/* Rounds @value to the nearest sample that the format can hold. */
GCV_INLINE void
gcv_frame_set_sample (const GcvFrame *frame, gint component, gint x, gint y, gfloat value)
{
  guint8 *at = gcv_component_at (&frame->components[component], x, y);

  if (frame->sample == GCV_SAMPLE_U8) {
    at[0] = (guint8) gcv_clampf (value + 0.5f, 0, 255);
    return;
  }

  const gint unit = 1 << frame->unused_bits;
  const gint sample = (gint) gcv_clampf (value + 0.5f * (gfloat) unit, 0, 65535) & -unit;
  at[frame->sample == GCV_SAMPLE_U16_BE] = (guint8) sample;
  at[frame->sample == GCV_SAMPLE_U16_LE] = (guint8) (sample >> 8);
}

GCV_INLINE GcvRgb
gcv_frame_samples_to_rgb (const GcvFrame *frame, gfloat first, gfloat second, gfloat third)
{
  const GcvRgb rgb = { gcv_colour_map (frame->to_rgb[0], first, second, third),
    gcv_colour_map (frame->to_rgb[1], first, second, third),
    gcv_colour_map (frame->to_rgb[2], first, second, third) };

  return rgb;
}

GCV_INLINE GcvRgb
gcv_frame_rgb (const GcvFrame *frame, gint x, gint y)
{
  return gcv_frame_samples_to_rgb (frame, (gfloat) gcv_frame_sample (frame, 0, x, y),
      (gfloat) gcv_frame_sample (frame, 1, x, y), (gfloat) gcv_frame_sample (frame, 2, x, y));
}

GCV_INLINE gfloat
gcv_frame_grey (const GcvFrame *frame, gint x, gint y)
{
  const gfloat first = (gfloat) gcv_frame_sample (frame, 0, x, y);

  if (!frame->grey_needs_colour)
    return gcv_colour_map (frame->to_grey, first, 0, 0);
  return gcv_colour_map (frame->to_grey, first, (gfloat) gcv_frame_sample (frame, 1, x, y),
      (gfloat) gcv_frame_sample (frame, 2, x, y));
}

#ifdef __CUDACC__

/* Byte @index of @word as a float. Unlike a conversion, this runs at the full arithmetic rate. */
static __device__ __forceinline__ gfloat
gcv_byte_to_float (guint word, gint index)
{
  return __uint_as_float (__byte_perm (word, 0x4b000000, 0x7440 + index)) - 8388608.0f;
}

/* The samples of pixels @x to @x + 3, where @x is a multiple of 4. Past the right edge, the last
 * pixel repeats. */
static __device__ __forceinline__ void
gcv_frame_samples4 (const GcvFrame *frame, gint x, gint y, gfloat samples[4][3])
{
  const GcvComponent *components = frame->components;

  if (frame->packing == GCV_PACKING_ANY || x + 4 > frame->width) {
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      GCV_UNROLL
      for (gint c = 0; c < 3; c++)
        samples[i][c] = (gfloat) gcv_frame_sample (frame, c, min (x + i, frame->width - 1), y);
    }
  } else if (frame->packing == GCV_PACKING_NV12) {
    const guint luma =
        *(const guint *) (components[0].data + (gssize) y * components[0].stride + x);
    const guint chroma =
        *(const guint *) (components[1].data + (gssize) (y >> 1) * components[1].stride + x);

    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      samples[i][0] = gcv_byte_to_float (luma, i);
      samples[i][1] = gcv_byte_to_float (chroma, i & 2);
      samples[i][2] = gcv_byte_to_float (chroma, i | 1);
    }
  } else {
    const gint red = frame->packing == GCV_PACKING_RGBX ? 0 : 2;
    const uint4 quad = *(const uint4 *) (gcv_component_at (&components[1], x, y) - 1);
    const guint pixels[4] = { quad.x, quad.y, quad.z, quad.w };

    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      samples[i][0] = gcv_byte_to_float (pixels[i], red);
      samples[i][1] = gcv_byte_to_float (pixels[i], 1);
      samples[i][2] = gcv_byte_to_float (pixels[i], 2 - red);
    }
  }
}

static __device__ __forceinline__ void
gcv_frame_rgb4 (const GcvFrame *frame, gint x, gint y, GcvRgb rgb[4])
{
  gfloat samples[4][3];

  gcv_frame_samples4 (frame, x, y, samples);
  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    rgb[i] = gcv_frame_samples_to_rgb (frame, samples[i][0], samples[i][1], samples[i][2]);
}

static __device__ __forceinline__ void
gcv_frame_grey4 (const GcvFrame *frame, gint x, gint y, gfloat grey[4])
{
  gfloat samples[4][3];

  gcv_frame_samples4 (frame, x, y, samples);
  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    grey[i] = gcv_colour_map (frame->to_grey, samples[i][0], samples[i][1], samples[i][2]);
}

#endif
