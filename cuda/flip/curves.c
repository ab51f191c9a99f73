/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transfer functions of BT.2100, in units of diffuse white (BT.2408). */
#include "cuda/flip/hdr.h"

/* In candela per square metre. */
#define DIFFUSE_WHITE 203.0
#define PQ_PEAK 10000.0
#define HLG_PEAK 1000.0

static gdouble
decode_pq (gdouble value)
{
  const gdouble m1 = 2610.0 / 16384, m2 = 2523.0 / 32;
  const gdouble c1 = 3424.0 / 4096, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
  const gdouble root = pow (value, 1 / m2);

  return PQ_PEAK / DIFFUSE_WHITE * pow (fmax (root - c1, 0) / (c2 - c3 * root), 1 / m1);
}

/* The scene's light, scaled so that the display's gamma takes the peak to HLG_PEAK. */
static gdouble
decode_hlg (gdouble value)
{
  const gdouble a = 0.17883277, b = 1 - 4 * a, c = 0.5 - a * log (4 * a);
  const gdouble scene = value <= 0.5 ? value * value / 3 : (exp ((value - c) / a) + b) / 12;

  return scene * pow (HLG_PEAK / DIFFUSE_WHITE, 1 / 1.2);
}

void
gcv_flip_curves_init (GcvFlipCurves *curves)
{
  for (gint step = 0; step < GCV_FLIP_CURVE_STEPS + 2; step++) {
    const gdouble value = fmin ((gdouble) step / GCV_FLIP_CURVE_STEPS, 1);

    curves->light[GCV_TRANSFER_SDR][step] = (gfloat) gcv_srgb_decode (value);
    curves->light[GCV_TRANSFER_PQ][step] = (gfloat) decode_pq (value);
    curves->light[GCV_TRANSFER_HLG][step] = (gfloat) decode_hlg (value);
  }
}
