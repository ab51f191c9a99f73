/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays fills and lines over a cell of 2x2 pixels, which lies on the frame's chroma grid.
 *
 * @general is a constant, so that ordinary passes carry no code for warps, colour spaces
 * and masks. */
#pragma once

#include "cuda/draw/work.h"
#include "cuda/image/pixel.h"

#define GCV_HALO_OPACITY 0.45f
/* The share of full scale from which a pixel is too light for a white line. */
#define GCV_LIGHT_PIXEL 0.75f

/* Premultiplied. */
typedef struct
{
  gfloat r, g, b, alpha;
} GcvInk;

GCV_INLINE void
gcv_ink_cover (GcvInk *ink, GcvRgb colour, gfloat alpha)
{
  ink->r = fmaf (colour.r - ink->r, alpha, ink->r);
  ink->g = fmaf (colour.g - ink->g, alpha, ink->g);
  ink->b = fmaf (colour.b - ink->b, alpha, ink->b);
  ink->alpha = fmaf (1 - ink->alpha, alpha, ink->alpha);
}

/* The centre of a pixel, from the corner of the area that the fill covers. */
GCV_INLINE GcvPoint
gcv_fill_place (const GcvFill *fill, gint x, gint y, gboolean general)
{
  GcvPoint point = { (gfloat) x, (gfloat) y };

  if (general && fill->warped)
    point = gcv_project (fill->transform, point.x, point.y);
  point.x += 0.5f;
  point.y += 0.5f;
  return point;
}

GCV_INLINE gint
gcv_fill_nearest (gint position, gfloat scale, gint length)
{
  if (scale != 1)
    position = (gint) (((gfloat) position + 0.5f) * scale);
  return gcv_clamp (position, 0, length - 1);
}

GCV_INLINE gint32
gcv_fill_label (const GcvFill *fill, gint x, gint y, gboolean general)
{
  if (general && fill->warped) {
    const GcvPoint point = gcv_fill_place (fill, x, y, general);

    x = (gint) gcv_clampf (point.x, 0, fill->covered.x);
    y = (gint) gcv_clampf (point.y, 0, fill->covered.y);
  }

  const gint index = gcv_fill_nearest (y, fill->scale_y, fill->height) * fill->width +
      gcv_fill_nearest (x, fill->scale_x, fill->width);
  return general && gcv_fill_is_mask (fill) ? ((const guint8 *) fill->values)[index]
                                            : ((const gint32 *) fill->values)[index];
}

GCV_INLINE gboolean
gcv_fill_on_border (const GcvFill *fill, gint x, gint y, gboolean general)
{
  const gint32 label = gcv_fill_label (fill, x, y, general);
  const gint ahead = (fill->line_width + 1) / 2, behind = fill->line_width / 2;

  if ((gcv_fill_label (fill, x + ahead, y, general) != label) |
      (gcv_fill_label (fill, x, y + ahead, general) != label))
    return TRUE;
  return behind > 0 &&
      (gcv_fill_label (fill, x - behind, y, general) != label ||
          gcv_fill_label (fill, x, y - behind, general) != label);
}

/* Whether a pixel of @label is within a line's width of another. */
GCV_INLINE gboolean
gcv_fill_on_outline (const GcvFill *fill, gint32 label, gint x, gint y)
{
  gboolean found = FALSE;

  for (gint i = 0; i < 4; i++) {
    const gint step = i < 2 ? -fill->line_width : fill->line_width;

    found |= gcv_fill_label (fill, x + (i % 2 ? step : 0), y + (i % 2 ? 0 : step), TRUE) != label;
  }
  return found;
}

/* The four values around a pixel, and their bilinear weights. */
typedef struct
{
  gint index[4];
  gfloat weight[4];
} GcvTaps;

GCV_INLINE GcvTaps
gcv_fill_taps (const GcvFill *fill, GcvPoint point)
{
  const gfloat u = gcv_clampf (point.x * fill->scale_x - fill->inset, 0, (gfloat) fill->width - 1);
  const gfloat v = gcv_clampf (point.y * fill->scale_y - fill->inset, 0, (gfloat) fill->height - 1);
  const gint left = (gint) u, right = MIN (left + 1, fill->width - 1);
  const gint top = (gint) v * fill->width,
             bottom = MIN ((gint) v + 1, fill->height - 1) * fill->width;
  const gfloat s = u - (gfloat) left, t = v - (gfloat) (gint) v;
  const GcvTaps taps = { { top + left, top + right, bottom + left, bottom + right },
    { (1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t } };

  return taps;
}

GCV_INLINE void
gcv_ink_add_picture (GcvInk *ink, const GcvFill *fill, GcvPoint point)
{
  const GcvTaps taps = gcv_fill_taps (fill, point);
  GcvRgb colour = { 0, 0, 0 };
  gfloat alpha = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    const guint32 pixel = GUINT32_FROM_LE (((const guint32 *) fill->values)[taps.index[i]]);

    colour.r = fmaf ((gfloat) (pixel & 0xff), taps.weight[i], colour.r);
    colour.g = fmaf ((gfloat) (pixel >> 8 & 0xff), taps.weight[i], colour.g);
    colour.b = fmaf ((gfloat) (pixel >> 16 & 0xff), taps.weight[i], colour.b);
    alpha = fmaf ((gfloat) (pixel >> 24), taps.weight[i], alpha);
  }
  gcv_ink_cover (ink, colour, alpha * (1.0f / 255) * fill->opacity);
}

GCV_INLINE void
gcv_ink_add_map (GcvInk *ink, const GcvFill *fill, GcvPoint point)
{
  const GcvTaps taps = gcv_fill_taps (fill, point);
  gfloat value = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    value = fmaf (((const gfloat *) fill->values)[taps.index[i]], taps.weight[i], value);

  const gfloat gain = fill->pending_peak ? gcv_gain_for_peak (*fill->pending_peak) : fill->gain;
  const guint32 level = (guint32) (gcv_clampf (value * gain, 0, 1) * 255 + 0.5f);
  const guint32 colour =
      fill->kind == GCV_LAYER_HEAT_MAP ? ((const guint32 *) fill->table)[level] : level * 0x010101;
  gcv_ink_cover (ink, gcv_rgb_unpack (colour), fill->opacity);
}

GCV_INLINE void
gcv_ink_add_region (GcvInk *ink, const GcvFill *fill, gint32 label)
{
  if (label < 0 || label >= fill->table_rows)
    return;

  const gfloat *row_end = (const gfloat *) fill->table + (gsize) (label + 1) * fill->table_columns;
  const GcvRgb colour = { row_end[-3], row_end[-2], row_end[-1] };
  gcv_ink_cover (ink, colour, fill->opacity);
}

/* Bright, and unlike those of the numbers near it: hues step by the golden ratio. */
GCV_INLINE GcvRgb
gcv_number_colour (guint32 number)
{
  const gfloat hue = (gfloat) ((number - 1) * 0x9e3779b9u >> 8) * (6.0f / (1 << 24));
  const gfloat full = 255 - 40 * (gfloat) (number / 8 % 3);
  const GcvRgb colour = { full * gcv_clampf (fabsf (hue - 3) - 1, 0.15f, 1),
    full * gcv_clampf (2 - fabsf (hue - 2), 0.15f, 1),
    full * gcv_clampf (2 - fabsf (hue - 4), 0.15f, 1) };

  return colour;
}

GCV_INLINE void
gcv_ink_add_mask (GcvInk *ink, const GcvFill *fill, gint x, gint y, gboolean covered)
{
  const gint32 label = covered ? gcv_fill_label (fill, x, y, TRUE) : 0;

  if (fill->kind == GCV_LAYER_MATTE) {
    gcv_ink_cover (ink, gcv_rgb_unpack (label ? 0xffffff : 0), 1);
  } else if (fill->kind == GCV_LAYER_OBJECTS && label) {
    gcv_ink_cover (ink, gcv_number_colour ((guint32) label),
        gcv_fill_on_outline (fill, label, x, y) ? 1 : fill->opacity);
  }
}

GCV_INLINE gboolean
gcv_sample_is_light (const GcvFrame *frame, gint c, gint x, gint y)
{
  return (gfloat) gcv_frame_sample (frame, c, x, y) >
      GCV_LIGHT_PIXEL * (gfloat) frame->components[c].mask;
}

/* By luma or green, which no other cell writes. */
GCV_INLINE gboolean
gcv_pixel_is_light (const GcvFrame *frame, gint x, gint y)
{
  return frame->packing != GCV_PACKING_NV12 && frame->from_rgb[0][1] == 0
      ? gcv_sample_is_light (frame, 1, x, y)
      : gcv_sample_is_light (frame, 0, x, y);
}

GCV_INLINE gboolean
gcv_fill_covers (const GcvFill *fill, GcvPoint point)
{
  return point.x >= 0 && point.x < fill->covered.x && point.y >= 0 && point.y < fill->covered.y;
}

GCV_INLINE void
gcv_ink_add_fill (
    GcvInk *ink, const GcvFill *fill, const GcvFrame *frame, gint x, gint y, gboolean general)
{
  const GcvPoint point = gcv_fill_place (fill, x, y, general);

  if (general && gcv_fill_is_mask (fill)) {
    gcv_ink_add_mask (ink, fill, x, y, gcv_fill_covers (fill, point));
    return;
  }
  if (general && !gcv_fill_covers (fill, point))
    return;
  if (fill->kind == GCV_LAYER_BORDERS) {
    const gboolean dark = (fill->dark_on_light != 0) & gcv_pixel_is_light (frame, x, y);

    if (gcv_fill_on_border (fill, x, y, general))
      gcv_ink_cover (ink, gcv_rgb_scale (fill->colour, dark ? 0 : 1), fill->opacity);
  } else if (general && fill->kind == GCV_LAYER_ID_COLOURS) {
    const gint32 label = gcv_fill_label (fill, x, y, general);

    if (label >= 0 && label < fill->table_rows) {
      gcv_ink_cover (
          ink, gcv_number_colour ((guint32) ((const gint64 *) fill->table)[label]), fill->opacity);
    }
  } else if (fill->kind == GCV_LAYER_REGION_COLOURS) {
    gcv_ink_add_region (ink, fill, gcv_fill_label (fill, x, y, general));
  } else if (fill->kind == GCV_LAYER_PICTURE) {
    gcv_ink_add_picture (ink, fill, point);
  } else {
    gcv_ink_add_map (ink, fill, point);
  }
}

GCV_INLINE void
gcv_ink_add_line (GcvInk *ink, guint32 word)
{
  const gfloat closeness = (gfloat) (word >> 24) / 127.5f;
  const GcvRgb black = { 0, 0, 0 };

  gcv_ink_cover (ink, black, MIN (closeness, 1) * GCV_HALO_OPACITY);
  gcv_ink_cover (ink, gcv_rgb_unpack (word), MAX (closeness - 1, 0));
}

GCV_INLINE gfloat
gcv_ink_decode (gfloat value)
{
  return value <= 0.04045f ? value / 12.92f : powf ((value + 0.055f) / 1.055f, 2.4f);
}

/* From sRGB to the frame's R'G'B'. In HDR, white becomes the reference white of BT.2408. */
GCV_INLINE void
gcv_ink_convert (GcvInk *ink, const GcvComposite *pass)
{
  const GcvTransfer transfer = pass->frame.transfer;
  const gfloat full = 255 * ink->alpha;

  if (full == 0)
    return;

  const GcvRgb bt709 = { gcv_ink_decode (ink->r / full), gcv_ink_decode (ink->g / full),
    gcv_ink_decode (ink->b / full) };
  GcvRgb light = gcv_rgb_transform (pass->from_bt709, bt709);

  if (transfer == GCV_TRANSFER_HLG)
    light = gcv_rgb_scale (light, powf (MAX (gcv_hlg_luminance (light), 1e-9f), -0.2f / 1.2f));
  ink->r = full * gcv_transfer_encode (transfer, light.r);
  ink->g = full * gcv_transfer_encode (transfer, light.g);
  ink->b = full * gcv_transfer_encode (transfer, light.b);
}

/* The maps to samples are affine, so ink can be mixed with samples as they are. */
GCV_INLINE void
gcv_ink_apply (
    const GcvInk *ink, gfloat share, gfloat below, const GcvFrame *frame, gint c, gint x, gint y)
{
  if (ink->alpha == 0)
    return;

  const gfloat *map = frame->from_rgb[c];
  const gfloat change = fmaf (
      map[0], ink->r, fmaf (map[1], ink->g, fmaf (map[2], ink->b, (map[3] - below) * ink->alpha)));
  gcv_frame_set_sample (frame, c, x, y, fmaf (change, share, below));
}

GCV_INLINE GcvInk
gcv_ink_sum (GcvInk a, GcvInk b)
{
  const GcvInk sum = { a.r + b.r, a.g + b.g, a.b + b.b, a.alpha + b.alpha };

  return sum;
}

/* @inks and the samples @below hold the cell by rows. Past the frame's edge they repeat the last
 * pixel. */
GCV_INLINE void
gcv_cell_apply (
    const GcvInk inks[4], const gfloat below[4], const GcvFrame *frame, gint c, gint x, gint y)
{
  const GcvComponent *component = &frame->components[c];
  const gboolean has_column[2] = { x >= 0, x + 1 < frame->width };
  const gboolean has_row[2] = { y >= 0, y + 1 < frame->height };

  if (component->shift_x == 0) {
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      if (has_column[i % 2] && has_row[i / 2])
        gcv_ink_apply (&inks[i], 1, below[i], frame, c, x + i % 2, y + i / 2);
    }
    return;
  }
  /* In 4:1:1 two cells share a sample, and the first one writes it. */
  if (component->shift_x > 1 && x > 0 && (x + component->phase_x) % 4 != 0)
    return;

  const GcvInk top = gcv_ink_sum (inks[0], inks[1]), bottom = gcv_ink_sum (inks[2], inks[3]);
  if (component->shift_y > 0) {
    const GcvInk all = gcv_ink_sum (top, bottom);

    gcv_ink_apply (&all, 0.25f, below[0], frame, c, x, y);
    return;
  }
  gcv_ink_apply (&top, 0.5f, below[0], frame, c, x, y);
  if (has_row[1])
    gcv_ink_apply (&bottom, 0.5f, below[2], frame, c, x, y + 1);
}

/* After a crop at an odd origin, the first cells begin a pixel outside the frame. */
GCV_INLINE gint
gcv_cell_columns (const GcvFrame *frame)
{
  return gcv_div_up (frame->width + (frame->components[1].phase_x & 1), 2);
}

GCV_INLINE gint
gcv_cell_rows (const GcvFrame *frame)
{
  return gcv_div_up (frame->height + frame->components[1].phase_y, 2);
}

GCV_INLINE void
gcv_apply_alpha_matte (const GcvFill *fill, const GcvFrame *frame, gint x, gint y)
{
  if (!gcv_fill_covers (fill, gcv_fill_place (fill, x, y, TRUE)) ||
      !gcv_fill_label (fill, x, y, TRUE))
    gcv_frame_set_sample (frame, GCV_ALPHA, x, y, 0);
}

/* A cell's corner, and the columns and rows of its pixels, which repeat at the frame's edges. */
typedef struct
{
  gint x, y;
  gint xs[2], ys[2];
} GcvDrawCell;

GCV_INLINE GcvDrawCell
gcv_draw_cell (const GcvFrame *frame, gint column, gint row)
{
  const gint x = 2 * column - (frame->components[1].phase_x & 1);
  const gint y = 2 * row - frame->components[1].phase_y;
  const GcvDrawCell cell = { x, y, { MAX (x, 0), MIN (x + 1, frame->width - 1) },
    { MAX (y, 0), MIN (y + 1, frame->height - 1) } };

  return cell;
}

/* @frame and @fills are those of @pass, or copies with some fields as constants. */
GCV_INLINE void
gcv_composite_cell (const GcvComposite *pass, const GcvFrame *frame, const GcvFill *fills,
    gint fill_count, GcvDrawCell cell, gboolean general)
{
  const gint *xs = cell.xs, *ys = cell.ys;
  GcvInk inks[4] = { { 0, 0, 0, 0 } };
  guint32 lines[4] = { 0 };

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    lines[i] = pass->lines ? pass->lines[ys[i / 2] * frame->width + xs[i % 2]] : 0;

  for (gint f = 0; f < fill_count; f++) {
    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      gcv_ink_add_fill (&inks[i], &fills[f], frame, xs[i % 2], ys[i / 2], general);
    if (general && fills[f].kind == GCV_LAYER_ALPHA_MATTE) {
      GCV_UNROLL
      for (gint i = 0; i < 4; i++)
        gcv_apply_alpha_matte (&fills[f], frame, xs[i % 2], ys[i / 2]);
    }
  }

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    if (lines[i]) {
      gcv_ink_add_line (&inks[i], lines[i]);
      pass->lines[ys[i / 2] * frame->width + xs[i % 2]] = 0;
    }
  }

  if (inks[0].alpha + inks[1].alpha + inks[2].alpha + inks[3].alpha == 0)
    return;
  if (general && !frame->is_srgb) {
    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      gcv_ink_convert (&inks[i], pass);
  }

  /* All at once, since a load that came after a store would have to wait for it. */
  gfloat below[3][4];
  GCV_UNROLL
  for (gint i = 0; i < 3 * 4; i++) {
    const GcvComponent *component = &frame->components[i / 4];

    below[i / 4][i % 4] = (gfloat) gcv_frame_sample (frame, i / 4,
        component->shift_x ? xs[0] : xs[i % 2], component->shift_y ? ys[0] : ys[i % 4 / 2]);
  }
  GCV_UNROLL
  for (gint c = 0; c < 3; c++) {
    if (c < frame->component_count)
      gcv_cell_apply (inks, below[c], frame, c, cell.x, cell.y);
  }
}
