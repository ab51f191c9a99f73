/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/scaler.h"

#include "cuda/core/error.h"
#include "cuda/image/warper.h"

#include <glib/gi18n-lib.h>

/* Encoders round a scaled side to an even number, or to a multiple of 8. */
#define SHAPE_TOLERANCE 0.01
#define ROUNDING_PIXELS 1.0
#define ROW_ALIGNMENT 128

/* If only one side differs, the picture was cropped or padded. */
static gboolean
has_same_shape (const GcvFrame *frame, const GcvFrame *reference)
{
  const gdouble stretch =
      (gdouble) frame->width * reference->height / ((gdouble) frame->height * reference->width);

  return frame->width != reference->width && frame->height != reference->height &&
      fabs (stretch - 1) <=
      MAX (SHAPE_TOLERANCE, ROUNDING_PIXELS / MIN (frame->width, frame->height));
}

gboolean
gcv_flip_scaler_fit (GcvFlipScaler *self, GcvStream *stream, GcvFrame *frame,
    const GcvFrame *reference, GError **error)
{
  const gint width = reference->width, height = reference->height;
  gint strides[GCV_MAX_PLANES] = { 0 }, row_size = 0;
  guint8 *planes[GCV_MAX_PLANES];
  GcvFrame layout, scaled = *frame;

  if (frame->width == width && frame->height == height)
    return TRUE;
  if (!has_same_shape (frame, reference)) {
    return gcv_refuse (error,
        _ ("The frame is %dx%d but its reference is %dx%d, which is another shape. Crop or pad one "
           "to the shape of the other."),
        frame->width, frame->height, width, height);
  }

  for (gint c = 0; c < 3 + gcv_frame_has_alpha (frame); c++) {
    const GcvComponent *component = &frame->components[c];
    const gint size = gcv_div_up (width, 1 << component->shift_x) * component->step;

    strides[component->plane] = gcv_div_up (size, ROW_ALIGNMENT) * ROW_ALIGNMENT;
  }
  for (gint plane = 0; plane < GCV_MAX_PLANES; plane++)
    row_size += strides[plane];
  if (self->pixels && (self->pixels->rows != height || self->pixels->columns != row_size))
    gcv_array_clear (&self->pixels);
  if (!self->pixels &&
      !(self->pixels = gcv_array_new (stream, GCV_TYPE_U8, height, row_size, error)))
    return FALSE;

  planes[0] = self->pixels->data;
  for (gint plane = 1; plane < GCV_MAX_PLANES; plane++)
    planes[plane] = planes[plane - 1] + (gsize) strides[plane - 1] * height;
  gcv_frame_init (&layout, frame->format, width, height, planes, strides,
      &(GcvColorimetry){ .kr = 0.25, .kb = 0.25 });
  memcpy (scaled.components, layout.components, sizeof scaled.components);
  scaled.packing = layout.packing;
  scaled.width = width;
  scaled.height = height;

  gcv_warp (stream, frame, &scaled,
      gcv_matrix_scale ((gdouble) frame->width / width, (gdouble) frame->height / height));
  *frame = scaled;
  return TRUE;
}

void
gcv_flip_scaler_clear (GcvFlipScaler *self)
{
  gcv_array_clear (&self->pixels);
}
