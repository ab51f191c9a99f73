/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/taps.h"

/* Smaller taps change nothing, but their products would be slow subnormal numbers. */
#define NEGLIGIBLE_TAP 1e-12
/* FLIP gives all blurs the radius of the widest. The taps of y and cx this many standard deviations
 * out sum to about a millionth, and are left out. */
#define CUT_OFF_SIGMAS 5

/* The contrast sensitivity functions: a sqrt (pi / b) exp (-pi^2 x^2 / b), with x in degrees. */
static const struct
{
  gdouble a, b;
} sensitivities[] = {
  [GCV_FLIP_BLUR_Y] = { 1, 0.0047 },
  [GCV_FLIP_BLUR_CX] = { 1, 0.0053 },
  [GCV_FLIP_BLUR_CZ_WIDE] = { 34.1, 0.04 },
  [GCV_FLIP_BLUR_CZ_NARROW] = { 13.5, 0.025 },
};

static gdouble
blur_sigma (GcvFlipFilter filter, gdouble ppd)
{
  return ppd * sqrt (sensitivities[filter].b / 2) / G_PI;
}

static gdouble
raw_tap (GcvFlipFilter filter, gdouble sigma, gint offset)
{
  const gdouble x = offset / sigma;
  const gdouble gaussian = exp (-x * x / 2);

  if (filter == GCV_FLIP_SLOPE)
    return -x * gaussian;
  return filter == GCV_FLIP_CURVATURE ? (x * x - 1) * gaussian : gaussian;
}

/* The size of the sum of the taps that have @sign. */
static gdouble
sum_taps (GcvFlipFilter filter, gdouble sigma, gint radius, gdouble sign)
{
  gdouble sum = 0;

  for (gint offset = -radius; offset <= radius; offset++)
    sum += fmax (sign * raw_tap (filter, sigma, offset), 0);
  return sum;
}

/* The positive taps sum to @gain, and the negative ones, if there are any, to -@gain. */
static void
set_filter (GcvFlipTaps *taps, GcvFlipFilter filter, gdouble sigma, gint radius, gdouble gain)
{
  const gdouble positive = sum_taps (filter, sigma, radius, 1);
  const gdouble negative = sum_taps (filter, sigma, radius, -1);

  for (gint offset = -radius; offset <= radius; offset++) {
    const gdouble raw = raw_tap (filter, sigma, offset);
    const gdouble tap = gain * raw / (raw < 0 ? negative : positive);

    if (fabs (tap) > NEGLIGIBLE_TAP)
      taps->weights[filter][GCV_FLIP_CENTRE_TAP + offset] = (gfloat) tap;
  }
  taps->radii[filter] = radius;
  taps->radius = MAX (taps->radius, radius);
}

/* The sum of the two-dimensional blur before it is normalised. */
static gdouble
blur_volume (GcvFlipFilter filter, gdouble ppd, gint radius)
{
  const gdouble sum = sum_taps (filter, blur_sigma (filter, ppd), radius, 1);

  return sensitivities[filter].a * sqrt (G_PI / sensitivities[filter].b) * sum * sum;
}

void
gcv_flip_taps_init (GcvFlipTaps *taps, gdouble ppd)
{
  const gint radius = (gint) ceil (3 * blur_sigma (GCV_FLIP_BLUR_CZ_WIDE, ppd));
  const gint cut_radius = (gint) (CUT_OFF_SIGMAS * blur_sigma (GCV_FLIP_BLUR_CX, ppd));
  const gdouble cz_volume = blur_volume (GCV_FLIP_BLUR_CZ_WIDE, ppd, radius) +
      blur_volume (GCV_FLIP_BLUR_CZ_NARROW, ppd, radius);
  const gdouble feature_sigma = 0.041 * ppd;

  memset (taps, 0, sizeof *taps);
  for (GcvFlipFilter filter = GCV_FLIP_BLUR_Y; filter <= GCV_FLIP_BLUR_CX; filter++)
    set_filter (taps, filter, blur_sigma (filter, ppd), MIN (cut_radius, radius), 1);

  /* Each of the two passes applies the root of a blur's share. */
  for (GcvFlipFilter filter = GCV_FLIP_BLUR_CZ_WIDE; filter <= GCV_FLIP_BLUR_CZ_NARROW; filter++) {
    set_filter (taps, filter, blur_sigma (filter, ppd), radius,
        sqrt (blur_volume (filter, ppd, radius) / cz_volume));
  }

  for (GcvFlipFilter filter = GCV_FLIP_SLOPE; filter <= GCV_FLIP_SMOOTH; filter++)
    set_filter (taps, filter, feature_sigma, (gint) ceil (3 * feature_sigma), 1);
}
