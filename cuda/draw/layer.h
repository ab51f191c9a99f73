/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an overlay is made of. An algorithm describes its overlay as layers, and a painter draws
 * them later, perhaps on another device and on a frame that has been scaled or warped since. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/matrix.h"

G_BEGIN_DECLS

/* In the order in which they are drawn, fills below lines. */
typedef enum
{
  /* values: u8 [h, 4 w], the frame's own R'G'B' and straight alpha, stretched bilinearly. */
  GCV_LAYER_PICTURE,
  /* values: i32 [h, w] labels. table: f32 [n, 6], each label's row ending in R, G, B of 0..255. */
  GCV_LAYER_REGION_COLOURS,
  /* The same. table: i64 [n], each label's id, from which its colour is made up. */
  GCV_LAYER_ID_COLOURS,
  /* values: u8 [h, w]. White on black, which is 0. */
  GCV_LAYER_MATTE,
  /* The same, but a frame with alpha keeps its colours, and becomes transparent at 0. */
  GCV_LAYER_ALPHA_MATTE,
  /* values: f32 [h, w], stretched bilinearly. value * gain of 0..1 is black to white. */
  GCV_LAYER_GREY_MAP,
  /* The same in the magma colours. */
  GCV_LAYER_HEAT_MAP,
  /* values: i32 [h, w] labels. */
  GCV_LAYER_BORDERS,
  /* values: u8 [h, w]. All but 0 get a tint and an outline, in a colour for each value. */
  GCV_LAYER_OBJECTS,
  /* values: f32 [n, 4 or more]: x, y, diameter, degrees clockwise. Colour 0 shows size as hue. */
  GCV_LAYER_KEYPOINTS,
  /* values: f32 [n, 4 or more]: x, y of both ends. A row that holds NaN is left out. */
  GCV_LAYER_SEGMENTS,
  /* values: f32 [n, 4 or more]: x, y, width, height. */
  GCV_LAYER_BOXES,
} GcvLayerKind;

typedef struct
{
  GcvLayerKind kind;
  GcvArray *values;
  GcvArray *table;
  /* 0xAARRGGBB. Alpha is the opacity of a fill or a border; the last three kinds are opaque. */
  guint32 colour;
  /* In pixels of the frame drawn on. 0 grows with the frame. */
  gfloat line_width;
  gfloat gain;
  /* For borders: they are black on light pixels. */
  gboolean dark_on_light;
  /* The size of the frame that the coordinates refer to. */
  gint width, height;
  /* For a map: value i lies on pixel i * cell_size of that frame. With 0, they share it evenly. */
  gint cell_size;

  /* For a layer whose maker's work is only submitted, in device memory. It has *@pending_count
   * times @rows_per_count rows, and a gain of gcv_gain_for_peak (*@pending_peak). */
  const gint *pending_count;
  gint rows_per_count;
  const gfloat *pending_peak;

  /* With @placed, @transform maps the coordinates to those of the frame drawn on, before any crop.
   * Without, the layer is stretched over the frame. */
  gboolean placed;
  GcvMatrix transform;
} GcvLayer;

#define GCV_MAX_VETOES 16

/* Flags in device memory. If work that was submitted earlier sets one, nothing is drawn. */
typedef struct
{
  const gboolean *flags[GCV_MAX_VETOES];
  gint count;
} GcvVetoes;

GCV_INLINE gfloat
gcv_gain_for_peak (gfloat peak)
{
  return peak > G_MINFLOAT ? 1 / peak : 0;
}

GCV_INLINE gboolean
gcv_is_vetoed (const GcvVetoes *vetoes)
{
  gboolean vetoed = FALSE;

  for (gint i = 0; i < vetoes->count; i++)
    vetoed |= *vetoes->flags[i];
  return vetoed;
}

G_END_DECLS
