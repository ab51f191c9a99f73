/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's luma, averaged by area. Weights and sums are integers, so both back ends agree. */
#pragma once

#include "cuda/flip/work.h"
#include "cuda/image/pixel.h"

GCV_INLINE gboolean
gcv_thumbnail_is_rgb (const GcvFrame *frame)
{
  return frame->packing != GCV_PACKING_NV12 && frame->to_rgb[1][0] == 0;
}

/* Y' is taken as it is, so that no colour tag but the range matters. */
GCV_INLINE guint32
gcv_thumbnail_luma (const GcvFrame *frame, const gfloat samples[3])
{
  const gfloat luma = gcv_thumbnail_is_rgb (frame)
      ? gcv_colour_map (frame->to_grey, samples[0], samples[1], samples[2])
      : (samples[0] - frame->from_rgb[0][3]) * frame->to_rgb[0][0];

  return (guint32) (gcv_clampf (luma, 0, 255) * GCV_THUMBNAIL_UNIT);
}

/* A side of @pixels has @cells. The pixels of @cell are from the first up to the end. */
GCV_INLINE gint
gcv_thumbnail_first (gint pixels, gint cells, gint cell)
{
  return cell * pixels / cells;
}

GCV_INLINE gint
gcv_thumbnail_end (gint pixels, gint cells, gint cell)
{
  return gcv_div_up ((cell + 1) * pixels, cells);
}

/* How much of @pixel lies in @cell. A cell's weights add up to @pixels. */
GCV_INLINE guint32
gcv_thumbnail_weight (gint pixels, gint cells, gint cell, gint pixel)
{
  return MIN ((pixel + 1) * cells, (cell + 1) * pixels) - MAX (pixel * cells, cell * pixels);
}

GCV_INLINE guint16
gcv_thumbnail_average (const GcvFrame *frame, guint64 sum)
{
  return (guint16) ((gfloat) sum / (gfloat) (frame->width * frame->height) + 0.5f);
}

GCV_INLINE void
gcv_thumbnail_accumulate (GcvThumbnailSums *sums, guint64 value, guint64 other)
{
  sums->values += value;
  sums->squares += value * value;
  sums->products += value * other;
}
