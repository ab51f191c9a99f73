/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the filter kernel reads a column of either kind of picture. */
#pragma once

#include "cuda/core/launch.cuh"
#include "cuda/flip/composite.h"
#include "cuda/flip/stages.h"
#include "cuda/image/pixel.h"

/* Rows that are read, and filtered, at a time. */
#define STEP 8

struct Column
{
  gint picture;
  /* Inside the picture. */
  gint x;
  /* Of the exposure, for linear light. */
  gfloat gain;
};

static __device__ __forceinline__ gint
clamp_row (const GcvFlipTask &task, gint y)
{
  return max (min (y, task.height - 1), 0);
}

/* The same sum as gcv_colour_map(). Decoding clamps it. */
static __device__ __forceinline__ gfloat
map_samples (const gfloat row[4], gfloat first, gfloat second, gfloat third)
{
  return fmaf (row[0], first, fmaf (row[1], second, fmaf (row[2], third, row[3])));
}

/* With @CHROMA_ROWS of 2, @top is even, and two rows share the work on their chroma. @INSIDE says
 * that no row needs clamping. */
template <gint CHROMA_ROWS, bool BYTES, bool INSIDE = false>
static __device__ __forceinline__ void
read_coded (const GcvFlipTask &task, const Column &column, gint top, GcvRgb coded[STEP])
{
  const GcvFrame &frame = task.frames[column.picture];
  gfloat samples[3][STEP];

  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    const GcvComponent &component = frame.components[c];
    const guint8 *first = gcv_component_at (&component, column.x, 0);
    const gint rows = c == 0 ? 1 : CHROMA_ROWS;
    const guint8 *next = first + (gssize) (top >> (rows - 1)) * component.stride;

    GCV_UNROLL
    for (gint i = 0; i < STEP; i++) {
      const gint y = clamp_row (task, top + i);

      if (i % rows != 0)
        samples[c][i] = samples[c][i - 1];
      else if (INSIDE)
        samples[c][i] = (gfloat) (guint) __ldg (next + i / rows * component.stride);
      else if (BYTES)
        samples[c][i] =
            (gfloat) (guint) __ldg (first + (gssize) (y >> (rows - 1)) * component.stride);
      else
        samples[c][i] = (gfloat) gcv_frame_sample (&frame, c, column.x, y);
    }
  }

  GCV_UNROLL
  for (gint i = 0; i < STEP; i++) {
    coded[i] = { map_samples (frame.to_rgb[0], samples[0][i], samples[1][i], samples[2][i]),
      map_samples (frame.to_rgb[1], samples[0][i], samples[1][i], samples[2][i]),
      map_samples (frame.to_rgb[2], samples[0][i], samples[1][i], samples[2][i]) };
  }
}

/* Rows @top, which is even, to @top + STEP - 1. Outside the picture, its edge repeats. */
static __device__ __forceinline__ void
read_column (const GcvFlipTask &task, const Column &column, gint top, GcvFlipOpponent colours[STEP])
{
  const GcvFrame &frame = task.frames[column.picture];
  GcvRgb rgb[STEP];

  if (frame.sample != GCV_SAMPLE_U8 || frame.components[1].phase_y != 0) {
    read_coded<1, false> (task, column, top, rgb);
  } else if (frame.components[1].shift_y != 0 && top >= 0 && top + STEP <= task.height) {
    read_coded<2, true, true> (task, column, top, rgb);
  } else if (frame.components[1].shift_y != 0) {
    read_coded<2, true> (task, column, top, rgb);
  } else {
    read_coded<1, true> (task, column, top, rgb);
  }

  GCV_UNROLL
  for (gint i = 0; i < STEP; i++)
    colours[i] = gcv_flip_opponent_from_srgb (rgb[i]);
}

template <GcvFlipToneMapper MAPPER>
static __device__ __forceinline__ void
tone_map_column (const GcvRgb exposed[STEP], GcvFlipOpponent colours[STEP])
{
  GCV_UNROLL
  for (gint i = 0; i < STEP; i++)
    colours[i] = gcv_flip_opponent_from_exposed (MAPPER, exposed[i]);
}

/* The same for linear light. */
static __device__ __forceinline__ void
read_light_column (
    const GcvFlipTask &task, const Column &column, gint top, GcvFlipOpponent colours[STEP])
{
  GcvRgb exposed[STEP];

  GCV_UNROLL
  for (gint i = 0; i < STEP; i++) {
    exposed[i] = gcv_flip_expose (task.linear[column.picture], task.width * task.height,
        clamp_row (task, top + i) * task.width + column.x, column.gain);
  }
  if (task.tone_mapper == GCV_FLIP_TONE_MAPPER_ACES)
    tone_map_column<GCV_FLIP_TONE_MAPPER_ACES> (exposed, colours);
  else if (task.tone_mapper == GCV_FLIP_TONE_MAPPER_HABLE)
    tone_map_column<GCV_FLIP_TONE_MAPPER_HABLE> (exposed, colours);
  else
    tone_map_column<GCV_FLIP_TONE_MAPPER_REINHARD> (exposed, colours);
}

/* The same for any task. Opaque pictures without a mask still take the quick way. */
static __device__ __forceinline__ void
read_composite_column (const GcvFlipTask &task, const Column &column, gint top, gfloat background,
    GcvFlipOpponent colours[STEP])
{
  if (!task.exposures && !task.mask.data && gcv_flip_count_backgrounds (&task) == 1) {
    read_column (task, column, top, colours);
    return;
  }

#pragma unroll 1
  for (gint i = 0; i < STEP; i++) {
    const GcvFlipOpponent colour = gcv_flip_read_composite (
        &task, column.picture, column.x, clamp_row (task, top + i), column.gain, background);

    /* Constant indices keep the array in registers. */
    GCV_UNROLL
    for (gint j = 0; j < STEP; j++)
      colours[j] = j >= i ? colour : colours[j];
  }
}

/* Starts to fetch what a warp's read_column() will read from @top: one row for each lane. */
template <bool LINEAR>
static __device__ __forceinline__ void
prefetch_column (const GcvFlipTask &task, const Column &column, gint top)
{
  const gint y = clamp_row (task, top + threadIdx.x % STEP);

  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    const void *address = LINEAR
        ? (const void *) (task.linear[column.picture] +
              ((c * task.height + y) * task.width + column.x))
        : gcv_component_at (&task.frames[column.picture].components[c], column.x, y);

    gcv_prefetch (address);
  }
}
