/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/frame.h"

#include "cuda/core/error.h"
#include "cuda/image/matrix.h"

#include <glib/gi18n-lib.h>

#define GREY_KR 0.299
#define GREY_KB 0.114

typedef enum
{
  MODEL_YUV,
  MODEL_RGB,
  MODEL_GREY,
} Model;

typedef struct
{
  const gchar *name;
  Model model;
  GcvSample sample;
  gint bits;
  gint chroma_shift_x, chroma_shift_y;
  struct
  {
    /* With a plane of -1 the component is missing. With 0 bits it has those of the format. */
    gint plane, offset, step, low_bit, bits;
  } components[4];
} Format;

/* clang-format off */
/* Words of @size bytes. A plane for each component: */
#define PLANAR(size, first, second, third, alpha) \
  { { first, 0, size, 0, 0 }, { second, 0, size, 0, 0 }, { third, 0, size, 0, 0 }, \
    { alpha, 0, size, 0, 0 } }
/* A plane of luma, and one of both chroma components, in which U has the place @u: */
#define SEMIPLANAR(size, u, low_bit) \
  { { 0, 0, size, low_bit, 0 }, { 1, (u) * (size), 2 * (size), low_bit, 0 }, \
    { 1, (1 - (u)) * (size), 2 * (size), low_bit, 0 }, { -1, 0, 0, 0, 0 } }
/* Four words for two pixels, with the place of each component: */
#define PAIRS(size, y, u, v, low_bit) \
  { { 0, (y) * (size), 2 * (size), low_bit, 0 }, { 0, (u) * (size), 4 * (size), low_bit, 0 }, \
    { 0, (v) * (size), 4 * (size), low_bit, 0 }, { -1, 0, 0, 0, 0 } }
/* @count words for a pixel, with the place of each component: */
#define WORD(size, count, place) { (place) < 0 ? -1 : 0, (place) * (size), (count) * (size), 0, 0 }
#define PACKED(size, count, first, second, third, alpha) \
  { WORD (size, count, first), WORD (size, count, second), WORD (size, count, third), \
    WORD (size, count, alpha) }
/* One word for a pixel, with the lowest bit of each colour. Alpha has the highest bits. */
#define FIELDS(size, red, green, blue, green_bits, alpha_bits) \
  { { 0, 0, size, red, 0 }, { 0, 0, size, green, green_bits }, { 0, 0, size, blue, 0 }, \
    { (alpha_bits) ? 0 : -1, 0, size, 8 * (size) - (alpha_bits), alpha_bits } }

#define ROW(id, name, model, sample, bits, shift_x, shift_y, layout) \
  [GCV_FORMAT_##id] = { name, MODEL_##model, GCV_SAMPLE_##sample, bits, shift_x, shift_y, layout },

static const Format formats[GCV_FORMAT_END] = {
  GCV_FOR_EACH_FORMAT (ROW)
  GCV_FOR_EACH_NEWER_FORMAT (ROW)
};
/* clang-format on */

gboolean
gcv_check_frame_size (gint width, gint height, GError **error)
{
  if (MIN (width, height) >= 1 && MAX (width, height) <= GCV_MAX_FRAME_SIDE &&
      width * height <= GCV_MAX_SQUARE_SIDE * GCV_MAX_SQUARE_SIDE)
    return TRUE;
  return gcv_refuse (error,
      _ ("A picture of %dx%d cannot be analysed. The limit is the area of %dx%d, with sides of 1 "
         "to %d."),
      width, height, GCV_MAX_SQUARE_SIDE, GCV_MAX_SQUARE_SIDE, GCV_MAX_FRAME_SIDE);
}

const gchar *
gcv_format_get_name (GcvFormat format)
{
  return formats[format].name;
}

/* The linear maps between R'G'B' and a model's components, with chroma centred on 0. */
static void
get_model_matrices (
    Model model, const GcvColorimetry *colorimetry, gdouble to_rgb[3][3], gdouble from_rgb[3][3])
{
  const gdouble kr = model == MODEL_YUV ? colorimetry->kr : GREY_KR;
  const gdouble kb = model == MODEL_YUV ? colorimetry->kb : GREY_KB;
  const gdouble kg = 1 - kr - kb;
  const gdouble u = 2 * (1 - kb);
  const gdouble v = 2 * (1 - kr);
  const gdouble yuv_to_rgb[3][3] = { { 1, 0, v }, { 1, -u * kb / kg, -v * kr / kg }, { 1, u, 0 } };
  const gdouble rgb_to_yuv[3][3] = { { kr, kg, kb }, { -kr / u, -kg / u, 0.5 },
    { 0.5, -kg / v, -kb / v } };

  for (gint i = 0; i < 3; i++) {
    for (gint j = 0; j < 3; j++) {
      to_rgb[i][j] = model == MODEL_RGB ? i == j : model == MODEL_GREY ? j == 0 : yuv_to_rgb[i][j];
      from_rgb[i][j] = model == MODEL_RGB ? i == j : rgb_to_yuv[i][j];
    }
  }
}

static void
set_colour_maps (GcvFrame *frame, const Format *format, const GcvColorimetry *colorimetry)
{
  const gdouble grey_weights[3] = { GREY_KR, 1 - GREY_KR - GREY_KB, GREY_KB };
  gdouble to_rgb[3][3], from_rgb[3][3], rgb_offset[3] = { 0 };
  gdouble grey_offset = 0;

  get_model_matrices (format->model, colorimetry, to_rgb, from_rgb);
  for (gint c = 0; c < 3; c++) {
    const gboolean chroma = format->model == MODEL_YUV && c > 0;
    const gdouble full_span = frame->components[c].mask, unit = (full_span + 1) / 256;
    const gdouble zero = unit * (chroma ? 128 : colorimetry->limited_range ? 16 : 0);
    const gdouble span = colorimetry->limited_range ? unit * (chroma ? 224 : 219) : full_span;
    gdouble grey = 0;

    for (gint i = 0; i < 3; i++) {
      frame->to_rgb[i][c] = (gfloat) (to_rgb[i][c] * 255 / span);
      frame->from_rgb[c][i] = (gfloat) (from_rgb[c][i] * span / 255);
      rgb_offset[i] -= frame->to_rgb[i][c] * zero;
      grey += grey_weights[i] * to_rgb[i][c];
    }
    frame->from_rgb[c][3] = (gfloat) zero;
    frame->to_grey[c] = fabs (grey) < 1e-6 ? 0 : (gfloat) (grey * 255 / span);
    grey_offset -= frame->to_grey[c] * zero;
  }

  for (gint i = 0; i < 3; i++)
    frame->to_rgb[i][3] = (gfloat) rgb_offset[i];
  frame->to_grey[3] = (gfloat) grey_offset;
  frame->grey_needs_colour = frame->to_grey[1] != 0 || frame->to_grey[2] != 0;
}

/* From linear RGB to Bradford's cone responses, adapted so that white gives 1 in each. */
static GcvMatrix
get_rgb_to_cones (const GcvPrimaries *p)
{
  static const GcvMatrix bradford = { { 0.8951, 0.2664, -0.1614, -0.7502, 1.7135, 0.0367, 0.0389,
      -0.0685, 1.0296 } };
  const GcvMatrix corners = { { p->red[0], p->green[0], p->blue[0], p->red[1], p->green[1],
      p->blue[1], 1 - p->red[0] - p->red[1], 1 - p->green[0] - p->green[1],
      1 - p->blue[0] - p->blue[1] } };
  const gdouble white[3] = { p->white[0] / p->white[1], 1,
    (1 - p->white[0] - p->white[1]) / p->white[1] };
  const GcvMatrix inverse = gcv_matrix_invert (corners);
  GcvMatrix weights = GCV_MATRIX_IDENTITY, adaptation = GCV_MATRIX_IDENTITY;

  for (gsize i = 0; i < 3; i++) {
    const gdouble *row = inverse.m + 3 * i, *cone = bradford.m + 3 * i;

    weights.m[4 * i] = row[0] * white[0] + row[1] * white[1] + row[2] * white[2];
    adaptation.m[4 * i] = 1 / (cone[0] * white[0] + cone[1] * white[1] + cone[2] * white[2]);
  }
  return gcv_matrix_multiply (
      gcv_matrix_multiply (adaptation, bradford), gcv_matrix_multiply (corners, weights));
}

static void
set_light_map (GcvFrame *frame, const GcvColorimetry *colorimetry)
{
  static const GcvPrimaries bt709 = { { 0.64, 0.33 }, { 0.30, 0.60 }, { 0.15, 0.06 },
    { 0.3127, 0.3290 } };
  const gboolean is_bt709 = colorimetry->primaries.white[1] == 0;
  const GcvMatrix map = is_bt709
      ? GCV_MATRIX_IDENTITY
      : gcv_matrix_multiply (gcv_matrix_invert (get_rgb_to_cones (&bt709)),
            get_rgb_to_cones (&colorimetry->primaries));

  for (gint i = 0; i < 9; i++)
    frame->to_bt709[i / 3][i % 3] = (gfloat) ldexp (map.m[i], colorimetry->stops);
  frame->is_srgb = is_bt709 && colorimetry->transfer == GCV_TRANSFER_SDR;
}

static gboolean
rows_aligned (const guint8 *plane, gint stride, guint alignment)
{
  return ((guintptr) plane | (guintptr) stride) % alignment == 0;
}

static GcvPacking
find_packing (GcvFormat format, guint8 *const planes[], const gint strides[])
{
  switch (format) {
    case GCV_FORMAT_NV12:
      return rows_aligned (planes[0], strides[0], 4) && rows_aligned (planes[1], strides[1], 4)
          ? GCV_PACKING_NV12
          : GCV_PACKING_ANY;
    case GCV_FORMAT_RGBA:
    case GCV_FORMAT_RGBX:
      return rows_aligned (planes[0], strides[0], 16) ? GCV_PACKING_RGBX : GCV_PACKING_ANY;
    case GCV_FORMAT_BGRA:
    case GCV_FORMAT_BGRX:
      return rows_aligned (planes[0], strides[0], 16) ? GCV_PACKING_BGRX : GCV_PACKING_ANY;
    default:
      return GCV_PACKING_ANY;
  }
}

void
gcv_frame_init (GcvFrame *frame, GcvFormat format_id, gint width, gint height,
    guint8 *const planes[], const gint strides[], const GcvColorimetry *colorimetry)
{
  const Format *format = &formats[format_id];

  *frame = (GcvFrame){
    .component_count = format->model == MODEL_GREY ? 1 : 3,
    .width = width,
    .height = height,
    .format = format_id,
    .sample = format->sample,
    .packing = find_packing (format_id, planes, strides),
    .transfer = colorimetry->transfer,
  };
  for (gint c = 0; c < 4 && format->components[c].plane >= 0; c++) {
    const gint plane = format->components[c].plane, bits = format->components[c].bits;
    const gboolean chroma = c == 1 || c == 2;

    frame->components[c] = (GcvComponent){
      .data = planes[plane] + format->components[c].offset,
      .plane = plane,
      .stride = strides[plane],
      .step = format->components[c].step,
      .shift_x = chroma ? format->chroma_shift_x : 0,
      .shift_y = chroma ? format->chroma_shift_y : 0,
      .low_bit = format->components[c].low_bit,
      .mask = (1u << (bits ? bits : format->bits)) - 1,
    };
  }
  set_colour_maps (frame, format, colorimetry);
  set_light_map (frame, colorimetry);
}

void
gcv_frame_crop (GcvFrame *frame, gint x, gint y, gint width, gint height)
{
  for (gint c = 0; c < 3 + gcv_frame_has_alpha (frame); c++) {
    GcvComponent *component = &frame->components[c];

    component->data = gcv_component_at (component, x, y);
    component->phase_x = (component->phase_x + x) % (1 << component->shift_x);
    component->phase_y = (component->phase_y + y) % (1 << component->shift_y);
  }
  frame->origin_x += x;
  frame->origin_y += y;
  frame->width = width;
  frame->height = height;
  if (x % 4 != 0 || frame->components[1].phase_y != 0)
    frame->packing = GCV_PACKING_ANY;
}
