/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/draw/layer.h"
#include "cuda/image/colour.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

#define GCV_MAP_LEVELS 256
#define GCV_FILLS_PER_PASS 4

typedef struct
{
  gfloat x, y;
} GcvPoint;

/* A point behind the horizon becomes NaN. */
GCV_INLINE GcvPoint
gcv_project (const gfloat m[9], gfloat x, gfloat y)
{
  const gfloat w = m[6] * x + m[7] * y + m[8], scale = w > 0 ? 1 / w : NAN;
  const GcvPoint point = { (m[0] * x + m[1] * y + m[2]) * scale,
    (m[3] * x + m[4] * y + m[5]) * scale };

  return point;
}

/* A word for each pixel: closeness to a line in the top byte, the line's colour below. */
typedef struct
{
  guint32 *words;
  gint width, height;
} GcvCanvas;

typedef struct
{
  GcvLayerKind kind;
  const gfloat *rows;
  gint count, columns;
  /* From the layer's coordinates to the canvas's, and how it scales lengths. */
  gfloat transform[9];
  gfloat scale;
  gfloat half_width;
  guint32 colour;
  /* As in the layer. */
  const gint *pending_count;
  gint rows_per_count;
  GcvVetoes vetoes;
} GcvStrokes;

typedef struct
{
  GcvLayerKind kind;
  gconstpointer values;
  gint width, height;
  /* The regions, or the heat map's colours. */
  gconstpointer table;
  gint table_rows, table_columns;
  /* From the frame's pixels to the values'. A layer that does not just fill the frame is @warped,
   * and the frame's pixels first go through @transform to those of a @covered area. */
  gfloat scale_x, scale_y;
  gboolean warped;
  gfloat transform[9];
  GcvPoint covered;
  /* How far into the frame the first value's middle lies, in values. */
  gfloat inset;
  GcvRgb colour;
  gfloat opacity, gain;
  const gfloat *pending_peak;
  gint line_width;
  gboolean dark_on_light;
} GcvFill;

GCV_INLINE gboolean
gcv_fill_is_mask (const GcvFill *fill)
{
  return fill->kind == GCV_LAYER_MATTE || fill->kind == GCV_LAYER_ALPHA_MATTE ||
      fill->kind == GCV_LAYER_OBJECTS;
}

typedef struct
{
  GcvFrame frame;
  GcvFill fills[GCV_FILLS_PER_PASS];
  gint fill_count;
  /* The canvas, which the pass leaves blank again, or NULL. */
  guint32 *lines;
  GcvVetoes vetoes;
  /* Some fill is warped or of a rarer kind, or the frame is not sRGB. */
  gboolean general;
  gfloat from_bt709[3][3];
} GcvComposite;

extern const guint32 gcv_magma[GCV_MAP_LEVELS];

G_END_DECLS
