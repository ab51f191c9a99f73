/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/taps.h"

static gdouble
binomial_coefficient (gint n, gint k)
{
  gdouble value = 1;

  for (gint i = 1; i <= k; i++)
    value = value * (n - k + i) / i;
  return value;
}

/* Puts in @shares, which holds zeros, what each source adds to sample @position after @halvings. */
static void
trace_halvings (const GcvTaps *taps, gint filter, gint halvings, gint position, gdouble *shares)
{
  g_autofree gdouble *coarse = g_new0 (gdouble, taps->source_size);
  gint low = position, high = position;

  shares[position] = 1;
  for (gint level = halvings - 1; level >= 0; level--) {
    const gint last = gcv_halve (taps->source_size, level) - 1;

    for (gint i = low; i <= high; i++) {
      coarse[i] = shares[i];
      shares[i] = 0;
    }
    for (gint i = low; i <= high; i++) {
      const gint begin = MAX (2 * i - filter, 0), end = MIN (2 * i + filter, last);
      gdouble used = 0;

      for (gint j = begin; j <= end; j++)
        used += binomial_coefficient (2 * filter, j - 2 * i + filter);
      for (gint j = begin; j <= end; j++)
        shares[j] += coarse[i] * binomial_coefficient (2 * filter, j - 2 * i + filter) / used;
    }
    low = MAX (2 * low - filter, 0);
    high = MIN (2 * high + filter, last);
  }
}

GcvTaps
gcv_taps_new_halving (
    GcvArena *arena, gint source_size, GcvBinomial filter, gint halvings, gint fade)
{
  const gint radius = (gint) filter * ((1 << halvings) - 1);
  GcvTaps taps = { .size = gcv_halve (source_size, halvings),
    .source_size = source_size,
    .count = MIN (2 * radius + 1, source_size),
    .step = 1 << (halvings + GCV_TAPS_STEP_BITS),
    .radius = radius };
  g_autofree gfloat *weights = g_new (gfloat, taps.count * taps.size);

  for (gint output = 0; output < taps.size; output++) {
    g_autofree gdouble *shares = g_new0 (gdouble, source_size);
    const gint first = gcv_taps_first (&taps, output);

    trace_halvings (&taps, filter, halvings, output, shares);
    for (gint tap = 0; tap < taps.count; tap++) {
      weights[tap * taps.size + output] =
          (gfloat) (shares[first + tap] * gcv_fade (first + tap, source_size, fade));
    }
  }
  taps.weights = gcv_arena_upload (arena, weights, sizeof (gfloat) * taps.count * taps.size);
  return taps;
}

GcvTaps
gcv_taps_new_area (GcvArena *arena, gint source_size, gint size)
{
  const gdouble step = (gdouble) source_size / size;
  const gdouble span = MAX (step, 1);
  /* One tap for a span that starts inside a source, and one for the rounding of the step. */
  GcvTaps taps = { .size = size,
    .source_size = source_size,
    .count = MIN ((gint) ceil (span) + 2, source_size),
    .step = (gint) (step * (1 << GCV_TAPS_STEP_BITS)),
    .radius = step < 1 };
  g_autofree gfloat *weights = g_new (gfloat, taps.count * size);

  for (gint output = 0; output < size; output++) {
    const gdouble begin = MAX ((output + 0.5) * step - span / 2, 0);
    const gdouble end = MIN ((output + 0.5) * step + span / 2, source_size);

    for (gint tap = 0; tap < taps.count; tap++) {
      const gint source = gcv_taps_first (&taps, output) + tap;
      const gdouble covered = MIN (end, source + 1) - MAX (begin, source);

      weights[tap * size + output] = (gfloat) (MAX (covered, 0) / (end - begin));
    }
  }
  taps.weights = gcv_arena_upload (arena, weights, sizeof (gfloat) * taps.count * size);
  return taps;
}
