/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/colour.h"

static gdouble
decode_pq (gdouble value)
{
  const gdouble m1 = 2610.0 / 16384, m2 = 2523.0 / 32;
  const gdouble c1 = 3424.0 / 4096, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
  const gdouble root = pow (value, 1 / m2);

  return GCV_PQ_PEAK / GCV_DIFFUSE_WHITE * pow (fmax (root - c1, 0) / (c2 - c3 * root), 1 / m1);
}

/* The scene's light, scaled so that the display's gamma takes the peak to GCV_HLG_PEAK. */
static gdouble
decode_hlg (gdouble value)
{
  const gdouble a = 0.17883277, b = 1 - 4 * a, c = 0.5 - a * log (4 * a);
  const gdouble scene = value <= 0.5 ? value * value / 3 : (exp ((value - c) / a) + b) / 12;

  return scene * pow (GCV_HLG_PEAK / GCV_DIFFUSE_WHITE, 1 / 1.2);
}

gdouble
gcv_transfer_decode (GcvTransfer transfer, gdouble value)
{
  switch (transfer) {
    case GCV_TRANSFER_PQ:
      return decode_pq (value);
    case GCV_TRANSFER_HLG:
      return decode_hlg (value);
    case GCV_TRANSFER_LINEAR:
      return value;
    case GCV_TRANSFER_GAMMA18:
      return pow (value, 1.8);
    case GCV_TRANSFER_GAMMA20:
      return value * value;
    default:
      return gcv_srgb_decode (value);
  }
}

void
gcv_curve_init_decoding (GcvCurve curve, GcvTransfer transfer)
{
  for (gint step = 0; step < GCV_CURVE_STEPS + 2; step++)
    curve[step] =
        (gfloat) gcv_transfer_decode (transfer, fmin ((gdouble) step / GCV_CURVE_STEPS, 1));
}
