/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes a frame's pixels, on either back end. A pixel takes the chroma sample that
 * covers it. Positions must be inside the frame. */
#pragma once

#include "cuda/image/colour.h"
#include "cuda/image/frame.h"

/* Wide words are read by the byte, because a stride may be odd. */
GCV_INLINE guint
gcv_read_word (const guint8 *at, GcvSample sample)
{
  if (sample == GCV_SAMPLE_U16_LE)
    return at[0] | at[1] << 8;
  if (sample == GCV_SAMPLE_U16_BE)
    return at[0] << 8 | at[1];
  if (sample == GCV_SAMPLE_U32_LE)
    return at[0] | at[1] << 8 | at[2] << 16 | (guint) at[3] << 24;
  return (guint) at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

/* From 0 to the component's mask. */
GCV_INLINE guint
gcv_frame_sample (const GcvFrame *frame, gint index, gint x, gint y)
{
  const GcvComponent *component = &frame->components[index];
  const guint8 *at = gcv_component_at (component, x, y);

  if (frame->sample == GCV_SAMPLE_U8)
    return at[0];
  return gcv_read_word (at, frame->sample) >> component->low_bit & component->mask;
}

/* Rounds @value to the nearest sample that the format can hold. A pixel's components may share a
 * word, so one thread must write them all. */
GCV_INLINE void
gcv_frame_set_sample (const GcvFrame *frame, gint index, gint x, gint y, gfloat value)
{
  const GcvComponent *component = &frame->components[index];
  guint8 *at = gcv_component_at (component, x, y);

  if (frame->sample == GCV_SAMPLE_U8) {
    at[0] = (guint8) gcv_clampf (value + 0.5f, 0, 255);
    return;
  }

  const gint size = gcv_frame_word_size (frame);
  const gboolean big_endian =
      frame->sample == GCV_SAMPLE_U16_BE || frame->sample == GCV_SAMPLE_U32_BE;
  guint word = (guint) gcv_clampf (value + 0.5f, 0, (gfloat) component->mask) << component->low_bit;

  if (size == 4 || component->mask < 255)
    word |= gcv_read_word (at, frame->sample) & ~(component->mask << component->low_bit);
  for (gint i = 0; i < size; i++)
    at[big_endian ? size - 1 - i : i] = (guint8) (word >> 8 * i);
}

/* From 0 to 1. */
GCV_INLINE gfloat
gcv_frame_alpha (const GcvFrame *frame, gint x, gint y)
{
  if (!gcv_frame_has_alpha (frame))
    return 1;
  return (gfloat) gcv_frame_sample (frame, GCV_ALPHA, x, y) /
      (gfloat) frame->components[GCV_ALPHA].mask;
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

/* @frame, which has GCV_PACKING_NV12, with its layout as constants. Code that is inlined on the
 * result loses all that other formats need. */
static __device__ __forceinline__ GcvFrame
gcv_frame_as_nv12 (const GcvFrame &frame)
{
  GcvFrame nv12 = frame;
  const GcvComponent &luma = frame.components[0], &chroma = frame.components[1];

  nv12.components[0] = { luma.data, 0, luma.stride, 1, 0, 0, 0, 0, 0, 255 };
  nv12.components[1] = { chroma.data, 1, chroma.stride, 2, 1, 1, 0, 0, 0, 255 };
  nv12.components[2] = { chroma.data + 1, 1, chroma.stride, 2, 1, 1, 0, 0, 0, 255 };
  nv12.components[GCV_ALPHA] = {};
  nv12.component_count = 3;
  nv12.sample = GCV_SAMPLE_U8;
  nv12.packing = GCV_PACKING_NV12;
  return nv12;
}

static __device__ __forceinline__ void
gcv_prefetch (const void *address)
{
  asm volatile("prefetch.global.L1 [%0];" : : "l"(address));
}

/* Starts to fetch the samples around a pixel. */
static __device__ __forceinline__ void
gcv_frame_prefetch (const GcvFrame *frame, gint x, gint y)
{
  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    if (c == 0 || frame->components[c].plane != frame->components[c - 1].plane)
      gcv_prefetch (gcv_component_at (&frame->components[c], x, y));
  }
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
