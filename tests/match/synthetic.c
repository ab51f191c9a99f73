/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/match/synthetic.h"

guint8 *
synthetic_descriptors (GRand *rand, gint rows, gint length)
{
  guint8 *values = g_malloc0 ((gsize) rows * length + 1);

  for (gsize i = 0; i < (gsize) rows * length; i++) {
    const guint32 bits = g_rand_int (rand);

    values[i] = (bits & 255) >> (bits >> 8) % 4;
  }
  return values;
}

guint8 *
synthetic_lookalikes (GRand *rand, gint rows, gint length, const guint8 *from, gint from_rows)
{
  guint8 *values = synthetic_descriptors (rand, rows, length);

  for (gint row = 0; from_rows > 0 && row < rows; row++) {
    const guint8 *source = from + (gsize) g_rand_int_range (rand, 0, from_rows) * length;
    const gint eighths_kept = g_rand_int_range (rand, 0, 9);
    guint8 *to = values + (gsize) row * length;

    for (gint k = 0; k < length; k++)
      to[k] = (source[k] * eighths_kept + to[k] * (8 - eighths_kept)) / 8;
  }
  return values;
}

GcvArray *
synthetic_upload (GcvStream *stream, GcvType type, gint rows, gint columns, gconstpointer values)
{
  g_autoptr (GError) error = NULL;
  GcvArray *array = gcv_array_new_from_host (stream, type, rows, columns, values, &error);

  g_assert_no_error (error);
  return array;
}

GcvSiftFeatures
synthetic_features (GcvStream *stream, const GcvPointPair *pairs, gint count, gboolean of_reference,
    const guint8 *descriptors)
{
  g_autofree GcvSiftKeypoint *keypoints = g_new (GcvSiftKeypoint, count + 1);

  for (gint i = 0; i < count; i++) {
    keypoints[i] = (GcvSiftKeypoint){ .x = of_reference ? pairs[i].reference_x : pairs[i].x,
      .y = of_reference ? pairs[i].reference_y : pairs[i].y,
      .size = 4,
      .angle = 30 };
  }
  return (GcvSiftFeatures){ .count = count,
    .keypoints =
        synthetic_upload (stream, GCV_TYPE_F32, count, GCV_SIFT_KEYPOINT_COLUMNS, keypoints),
    synthetic_upload (stream, GCV_TYPE_U8, count, GCV_SIFT_DESCRIPTOR_SIZE, descriptors) };
}

void
synthetic_step (GcvTracker *tracker, const GcvTrackerParams *params, const GcvSiftFeatures *frame,
    const GcvSiftFeatures *reference, GcvTrackerResult *result)
{
  g_autoptr (GError) error = NULL;
  const GcvView views[] = { { .features = *frame },
    { .features = *(reference ? reference : frame) } };

  gcv_tracker_step (tracker, params, &views[0], reference ? &views[1] : NULL, result, &error);
  g_assert_no_error (error);
}

GcvPointPair
synthetic_project (const gdouble *h, gdouble x, gdouble y)
{
  const gdouble w = h[6] * x + h[7] * y + h[8];

  return (GcvPointPair){ (h[0] * x + h[1] * y + h[2]) / w, (h[3] * x + h[4] * y + h[5]) / w, x, y };
}
