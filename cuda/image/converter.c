/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/converter.h"

#include "cuda/image/stages.h"

static gboolean
ensure_curves (GcvConverter *self, GcvStream *stream, GcvTransfer transfer, GError **error)
{
  if (self->curves && self->transfer == transfer)
    return TRUE;

  g_autofree GcvConversionCurves *curves = g_new (GcvConversionCurves, 1);
  gcv_curve_init_decoding (curves->decode, transfer);
  for (gint step = 0; step < GCV_CURVE_STEPS + 2; step++) {
    const gfloat root = MIN ((gfloat) step / GCV_CURVE_STEPS, 1);

    curves->encode[step] = 255 * gcv_transfer_encode (GCV_TRANSFER_SDR, root * root);
    curves->hlg_gain[step] = powf (root * GCV_HLG_ROOT_RANGE, 0.8f);
  }
  gcv_array_clear (&self->curves);
  self->transfer = transfer;
  self->curves = gcv_array_new_from_host (
      stream, GCV_TYPE_F32, sizeof *curves / sizeof (gfloat), 0, curves, error);
  return self->curves != NULL;
}

gboolean
gcv_converter_flatten (GcvConverter *self, GcvStream *stream, GcvFrame *frame, GcvFormat format,
    gfloat background, GError **error)
{
  /* Rows are aligned for the widest load. */
  const gint stride = gcv_div_up (frame->width, 4) * (format == GCV_FORMAT_ARGB64 ? 32 : 16);
  GcvConversion conversion = { .from = *frame, .background = background };

  if (self->pixels && (self->pixels->rows != frame->height || self->pixels->columns != stride))
    gcv_array_clear (&self->pixels);
  if (!self->pixels)
    self->pixels = gcv_array_new (stream, GCV_TYPE_U8, frame->height, stride, error);
  if (!self->pixels || !ensure_curves (self, stream, frame->transfer, error))
    return FALSE;

  guint8 *const planes[] = { self->pixels->data };
  gcv_frame_init (
      &conversion.to, format, frame->width, frame->height, planes, &stride, &(GcvColorimetry){ 0 });
  conversion.to.origin_x = frame->origin_x;
  conversion.to.origin_y = frame->origin_y;
  conversion.curves = self->curves->data;
  GCV_STAGES (stream, gcv_image_stages)->convert (stream, &conversion);
  *frame = conversion.to;
  return TRUE;
}

gboolean
gcv_converter_to_srgb (
    GcvConverter *self, GcvStream *stream, GcvFrame *frame, GcvFormat format, GError **error)
{
  return frame->is_srgb ||
      gcv_converter_flatten (self, stream, frame, format, GCV_NO_BACKGROUND, error);
}

void
gcv_converter_clear (GcvConverter *self)
{
  gcv_array_clear (&self->curves);
  gcv_array_clear (&self->pixels);
}
