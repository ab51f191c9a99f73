/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/frame.h"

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
    gint plane, offset, step;
  } components[3];
} Format;

/* clang-format off */
static const Format formats[GCV_FORMAT_COUNT] = {
  [GCV_FORMAT_NV12] =      { "NV12",      MODEL_YUV,  GCV_SAMPLE_U8,      8, 1, 1, { { 0, 0, 1 }, { 1, 0, 2 }, { 1, 1, 2 } } },
  [GCV_FORMAT_I420] =      { "I420",      MODEL_YUV,  GCV_SAMPLE_U8,      8, 1, 1, { { 0, 0, 1 }, { 1, 0, 1 }, { 2, 0, 1 } } },
  [GCV_FORMAT_YV12] =      { "YV12",      MODEL_YUV,  GCV_SAMPLE_U8,      8, 1, 1, { { 0, 0, 1 }, { 2, 0, 1 }, { 1, 0, 1 } } },
  [GCV_FORMAT_Y42B] =      { "Y42B",      MODEL_YUV,  GCV_SAMPLE_U8,      8, 1, 0, { { 0, 0, 1 }, { 1, 0, 1 }, { 2, 0, 1 } } },
  [GCV_FORMAT_Y444] =      { "Y444",      MODEL_YUV,  GCV_SAMPLE_U8,      8, 0, 0, { { 0, 0, 1 }, { 1, 0, 1 }, { 2, 0, 1 } } },
  [GCV_FORMAT_YUY2] =      { "YUY2",      MODEL_YUV,  GCV_SAMPLE_U8,      8, 1, 0, { { 0, 0, 2 }, { 0, 1, 4 }, { 0, 3, 4 } } },
  [GCV_FORMAT_UYVY] =      { "UYVY",      MODEL_YUV,  GCV_SAMPLE_U8,      8, 1, 0, { { 0, 1, 2 }, { 0, 0, 4 }, { 0, 2, 4 } } },
  [GCV_FORMAT_P010_10LE] = { "P010_10LE", MODEL_YUV,  GCV_SAMPLE_U16_LE, 10, 1, 1, { { 0, 0, 2 }, { 1, 0, 4 }, { 1, 2, 4 } } },
  [GCV_FORMAT_GRAY8] =     { "GRAY8",     MODEL_GREY, GCV_SAMPLE_U8,      8, 0, 0, { { 0, 0, 1 }, { 0, 0, 1 }, { 0, 0, 1 } } },
  [GCV_FORMAT_GRAY16_BE] = { "GRAY16_BE", MODEL_GREY, GCV_SAMPLE_U16_BE, 16, 0, 0, { { 0, 0, 2 }, { 0, 0, 2 }, { 0, 0, 2 } } },
  [GCV_FORMAT_GRAY16_LE] = { "GRAY16_LE", MODEL_GREY, GCV_SAMPLE_U16_LE, 16, 0, 0, { { 0, 0, 2 }, { 0, 0, 2 }, { 0, 0, 2 } } },
  [GCV_FORMAT_RGB] =       { "RGB",       MODEL_RGB,  GCV_SAMPLE_U8,      8, 0, 0, { { 0, 0, 3 }, { 0, 1, 3 }, { 0, 2, 3 } } },
  [GCV_FORMAT_BGR] =       { "BGR",       MODEL_RGB,  GCV_SAMPLE_U8,      8, 0, 0, { { 0, 2, 3 }, { 0, 1, 3 }, { 0, 0, 3 } } },
  [GCV_FORMAT_RGBA] =      { "RGBA",      MODEL_RGB,  GCV_SAMPLE_U8,      8, 0, 0, { { 0, 0, 4 }, { 0, 1, 4 }, { 0, 2, 4 } } },
  [GCV_FORMAT_BGRA] =      { "BGRA",      MODEL_RGB,  GCV_SAMPLE_U8,      8, 0, 0, { { 0, 2, 4 }, { 0, 1, 4 }, { 0, 0, 4 } } },
  [GCV_FORMAT_RGBX] =      { "RGBx",      MODEL_RGB,  GCV_SAMPLE_U8,      8, 0, 0, { { 0, 0, 4 }, { 0, 1, 4 }, { 0, 2, 4 } } },
  [GCV_FORMAT_BGRX] =      { "BGRx",      MODEL_RGB,  GCV_SAMPLE_U8,      8, 0, 0, { { 0, 2, 4 }, { 0, 1, 4 }, { 0, 0, 4 } } },
  [GCV_FORMAT_ARGB64] =    { "ARGB64",    MODEL_RGB,  GCV_SAMPLE_U16_LE, 16, 0, 0, { { 0, 2, 8 }, { 0, 4, 8 }, { 0, 6, 8 } } },
};
/* clang-format on */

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
  const gdouble unit = format->sample == GCV_SAMPLE_U8 ? 1 : 256;
  const gdouble full_span = ((1 << format->bits) - 1) << frame->unused_bits;
  gdouble to_rgb[3][3], from_rgb[3][3], rgb_offset[3] = { 0 };
  gdouble grey_offset = 0;

  get_model_matrices (format->model, colorimetry, to_rgb, from_rgb);
  for (gint c = 0; c < 3; c++) {
    const gboolean chroma = format->model == MODEL_YUV && c > 0;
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
    .unused_bits = -format->bits & 7,
    .packing = find_packing (format_id, planes, strides),
    .transfer = colorimetry->transfer,
    .bt2020_primaries = colorimetry->bt2020_primaries,
  };
  for (gint c = 0; c < 3; c++) {
    const gint plane = format->components[c].plane;

    frame->components[c] = (GcvComponent){
      .data = planes[plane] + format->components[c].offset,
      .plane = plane,
      .stride = strides[plane],
      .step = format->components[c].step,
      .shift_x = c > 0 ? format->chroma_shift_x : 0,
      .shift_y = c > 0 ? format->chroma_shift_y : 0,
    };
  }
  set_colour_maps (frame, format, colorimetry);
}

void
gcv_frame_crop (GcvFrame *frame, gint x, gint y, gint width, gint height)
{
  for (gint c = 0; c < 3; c++)
    frame->components[c].data = gcv_component_at (&frame->components[c], x, y);
  frame->width = width;
  frame->height = height;
  if (x % 4 != 0)
    frame->packing = GCV_PACKING_ANY;
}
