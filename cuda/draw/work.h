/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between the stages. */
#pragma once

#include "cuda/draw/layer.h"
#include "cuda/image/colour.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

#define GCV_MAP_LEVELS 256
#define GCV_FILLS_PER_PASS 4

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
  /* From the layer's coordinates to the canvas's. */
  gfloat scale_x, scale_y;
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
  /* From the frame's pixels to the values'. */
  gfloat scale_x, scale_y;
  /* How far into the frame the first value's middle lies, in values. */
  gfloat inset;
  GcvRgb colour;
  gfloat opacity, gain;
  const gfloat *pending_peak;
  gint line_width;
} GcvFill;

typedef struct
{
  GcvFrame frame;
  GcvFill fills[GCV_FILLS_PER_PASS];
  gint fill_count;
  /* The canvas, which the pass leaves blank again, or NULL. */
  guint32 *lines;
  GcvVetoes vetoes;
} GcvComposite;

extern const guint32 gcv_magma[GCV_MAP_LEVELS];

G_END_DECLS
