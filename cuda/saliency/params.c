/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/params.h"

#include <glib/gi18n-lib.h>

#include "cuda/core/error.h"

const GcvSaliencyParams gcv_saliency_defaults = {
  .itti = {
    .normalization = GCV_NORMALIZATION_FANCY,
    .iterations = 5,
    .weakness = 1,
    .weights = {
      [GCV_CHANNEL_COLOUR] = 1.0f / 12,
      [GCV_CHANNEL_ORIENTATION] = 1.0f / 24,
      [GCV_CHANNEL_MOTION] = 1.0f / 24,
      [GCV_CHANNEL_INTENSITY] = 1.0f / 6,
      [GCV_CHANNEL_FLICKER] = 1.0f / 6,
    },
  },
  .smoothing = -1,
  .detect_cuts = TRUE,
  .flicker_threshold = 4,
  .regions = 3,
  .region_threshold = 0.1,
  .winners = 1,
  .crop_aspect = 9.0 / 16,
  .crop_dead_zone = 0.15,
  .crop_smoothing = 0.5,
  .foveate_radius = 0.1,
  .foveate_blur = 0.002,
};

/* Neighbours with a mean of 1, on maps that start at 0 to 10, give the greatest excitation. */
static const gchar ring[] = "0.03125,0.03125,0.03125;0.03125,0,0.03125;0.03125,0.03125,0.03125";

static gboolean
parse_row (GcvLongRangeKernel *kernel, const gchar *row)
{
  g_auto (GStrv) numbers = g_strsplit (row, ",", -1);
  const guint width = g_strv_length (numbers);

  if (width > GCV_LONG_RANGE_MAX_SIDE || kernel->height == GCV_LONG_RANGE_MAX_SIDE ||
      (kernel->height > 0 && (gint) width != kernel->width))
    return FALSE;

  for (guint i = 0; i < width; i++) {
    gchar *end;
    const gdouble value = g_ascii_strtod (g_strstrip (numbers[i]), &end);

    if (end == numbers[i] || *end || !(fabs (value) <= G_MAXFLOAT))
      return FALSE;
    kernel->weights[kernel->height * width + i] = (gfloat) value;
  }
  kernel->width = (gint) width;
  kernel->height++;
  return TRUE;
}

gboolean
gcv_long_range_kernel_parse (GcvLongRangeKernel *kernel, const gchar *text, GError **error)
{
  g_auto (GStrv) rows = g_strsplit (text ? text : ring, ";", -1);
  GcvLongRangeKernel parsed = { 0 };
  gboolean ok = TRUE;

  for (gchar **row = rows; ok && *row; row++)
    ok = parse_row (&parsed, *row);
  if (!ok || parsed.width % 2 == 0 || parsed.height % 2 == 0) {
    gcv_refuse (error,
        _ ("The long-range kernel \"%s\" is not like \"0,1,0;1,0,1;0,1,0\": finite numbers in "
           "equal rows, with odd sides of at most %d"),
        text, GCV_LONG_RANGE_MAX_SIDE);
    return FALSE;
  }
  *kernel = parsed;
  return TRUE;
}
