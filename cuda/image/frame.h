/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture where it lies, in any supported format. pixel.h reads it.
 *
 * A frame owns nothing, and is passed to kernels by value. */
#pragma once

#include "cuda/image/colour.h"
#include "cuda/image/formats.h"

G_BEGIN_DECLS

#define GCV_MAX_FRAME_SIDE 32768
/* A frame may have as many pixels as a square of this side. */
#define GCV_MAX_SQUARE_SIDE 8192
#define GCV_MAX_PLANES 4

typedef struct
{
  /* The luma weights of red and blue, for a YUV format. */
  gdouble kr, kb;
  gboolean limited_range;
  GcvTransfer transfer;
  /* All zeros for those of BT.709. */
  GcvPrimaries primaries;
  /* Multiplies the light of an HDR picture by 2 to this power. */
  gint stops;
} GcvColorimetry;

/* The word that holds a sample. */
typedef enum
{
  GCV_SAMPLE_U8,
  GCV_SAMPLE_U16_LE,
  GCV_SAMPLE_U16_BE,
  GCV_SAMPLE_U32_LE,
  GCV_SAMPLE_U32_BE,
} GcvSample;

/* Layouts whose rows are aligned well enough to read four pixels with one or two loads. */
typedef enum
{
  GCV_PACKING_ANY,
  GCV_PACKING_NV12,
  GCV_PACKING_RGBX,
  GCV_PACKING_BGRX,
} GcvPacking;

/* The sample of a pixel is (word >> low_bit) & mask, of the word at gcv_component_at(). */
typedef struct
{
  guint8 *data;
  gint plane;
  gint stride;
  gint step;
  gint shift_x, shift_y;
  /* How many pixels of the first sample a crop has cut off. */
  gint phase_x, phase_y;
  gint low_bit;
  guint mask;
} GcvComponent;

#define GCV_ALPHA 3

typedef struct
{
  /* Y, U, V or R, G, B. A grey frame has the same one three times. The fourth, GCV_ALPHA, has no
   * data in a format without alpha. */
  GcvComponent components[4];
  /* Without alpha. */
  gint component_count;
  gint width, height;
  /* Where the first pixel lay before any crop. */
  gint origin_x, origin_y;
  GcvFormat format;
  GcvSample sample;
  GcvPacking packing;
  GcvTransfer transfer;
  /* Whether R'G'B' can be taken for sRGB. If not, see converter.h. */
  gboolean is_srgb;
  /* FALSE if the first component alone gives the grey value. */
  gboolean grey_needs_colour;

  /* Affine maps between three samples and R'G'B' on a scale of 0 to 255. Grey is the BT.601 luma
   * of R'G'B' in every format, so that a picture's grey does not depend on how it was coded. */
  gfloat to_rgb[3][4];
  gfloat from_rgb[3][4];
  gfloat to_grey[4];
  /* From the frame's linear light to BT.709's. */
  gfloat to_bt709[3][3];
} GcvFrame;

void gcv_frame_init (GcvFrame *frame, GcvFormat format, gint width, gint height,
    guint8 *const planes[], const gint strides[], const GcvColorimetry *colorimetry);

/* Narrows @frame to a rectangle inside it. */
void gcv_frame_crop (GcvFrame *frame, gint x, gint y, gint width, gint height);

/* A GCV_ERROR_INVALID names the size and the limit. */
gboolean gcv_check_frame_size (gint width, gint height, GError **error);

/* As GStreamer spells it. */
const gchar *gcv_format_get_name (GcvFormat format);

GCV_INLINE guint8 *
gcv_component_at (const GcvComponent *component, gint x, gint y)
{
  return component->data +
      (gssize) ((y + component->phase_y) >> component->shift_y) * component->stride +
      (gssize) ((x + component->phase_x) >> component->shift_x) * component->step;
}

GCV_INLINE gint
gcv_frame_word_size (const GcvFrame *frame)
{
  return frame->sample == GCV_SAMPLE_U8 ? 1 : frame->sample <= GCV_SAMPLE_U16_BE ? 2 : 4;
}

GCV_INLINE gboolean
gcv_frame_has_alpha (const GcvFrame *frame)
{
  return frame->components[GCV_ALPHA].data != NULL;
}

G_END_DECLS
