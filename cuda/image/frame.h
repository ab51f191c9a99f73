/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture where it lies, in any supported format. pixel.h reads it.
 *
 * A frame owns nothing, and is passed to kernels by value. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

#define GCV_MAX_FRAME_SIDE 8192
#define GCV_MAX_PLANES 3

typedef enum
{
  GCV_FORMAT_NV12,
  GCV_FORMAT_I420,
  GCV_FORMAT_YV12,
  GCV_FORMAT_Y42B,
  GCV_FORMAT_Y444,
  GCV_FORMAT_YUY2,
  GCV_FORMAT_UYVY,
  GCV_FORMAT_P010_10LE,
  GCV_FORMAT_GRAY8,
  GCV_FORMAT_GRAY16_BE,
  GCV_FORMAT_GRAY16_LE,
  GCV_FORMAT_RGB,
  GCV_FORMAT_BGR,
  GCV_FORMAT_RGBA,
  GCV_FORMAT_BGRA,
  GCV_FORMAT_RGBX,
  GCV_FORMAT_BGRX,
  GCV_FORMAT_ARGB64,
  GCV_FORMAT_COUNT,
} GcvFormat;

typedef enum
{
  /* sRGB, BT.709 and every other curve for an ordinary display. */
  GCV_TRANSFER_SDR,
  GCV_TRANSFER_PQ,
  GCV_TRANSFER_HLG,
} GcvTransfer;

typedef struct
{
  /* The luma weights of red and blue, for a YUV format. */
  gdouble kr, kb;
  gboolean limited_range;
  GcvTransfer transfer;
  gboolean bt2020_primaries;
} GcvColorimetry;

typedef enum
{
  GCV_SAMPLE_U8,
  GCV_SAMPLE_U16_LE,
  GCV_SAMPLE_U16_BE,
} GcvSample;

/* Layouts whose rows are aligned well enough to read four pixels with one or two loads. */
typedef enum
{
  GCV_PACKING_ANY,
  GCV_PACKING_NV12,
  GCV_PACKING_RGBX,
  GCV_PACKING_BGRX,
} GcvPacking;

/* The sample of pixel (x, y) is at data + (y >> shift_y) * stride + (x >> shift_x) * step. */
typedef struct
{
  guint8 *data;
  gint plane;
  gint stride;
  gint step;
  gint shift_x, shift_y;
} GcvComponent;

typedef struct
{
  /* Y, U, V or R, G, B. A grey frame has the same one three times. Alpha is never touched. */
  GcvComponent components[3];
  gint component_count;
  gint width, height;
  GcvFormat format;
  GcvSample sample;
  /* The low bits of a sample that hold nothing. */
  gint unused_bits;
  GcvPacking packing;
  GcvTransfer transfer;
  gboolean bt2020_primaries;
  /* FALSE if the first component alone gives the grey value. */
  gboolean grey_needs_colour;

  /* Affine maps between three samples and R'G'B' on a scale of 0 to 255. Grey is the BT.601 luma
   * of R'G'B' in every format, so that a picture's grey does not depend on how it was coded. */
  gfloat to_rgb[3][4];
  gfloat from_rgb[3][4];
  gfloat to_grey[4];
} GcvFrame;

void gcv_frame_init (GcvFrame *frame, GcvFormat format, gint width, gint height,
    guint8 *const planes[], const gint strides[], const GcvColorimetry *colorimetry);

/* Narrows @frame to a rectangle inside it. */
void gcv_frame_crop (GcvFrame *frame, gint x, gint y, gint width, gint height);

/* As GStreamer spells it. */
const gchar *gcv_format_get_name (GcvFormat format);

GCV_INLINE guint8 *
gcv_component_at (const GcvComponent *component, gint x, gint y)
{
  return component->data + (gssize) (y >> component->shift_y) * component->stride +
      (gssize) (x >> component->shift_x) * component->step;
}

G_END_DECLS
