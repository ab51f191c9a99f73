/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/superpixel/soundness.h"

#include <stdlib.h>

GcvSuperpixelParams
params_with_count (gint count)
{
  GcvSuperpixelParams params = GCV_SUPERPIXEL_PARAMS_DEFAULT;

  params.count = count;
  return params;
}

gint64
id_at (const GcvSuperpixelResult *result, gint x, gint y)
{
  const gint *labels = gcv_array_read (result->labels, NULL);
  const gint64 *ids = gcv_array_read (result->ids, NULL);

  return ids[labels[y * result->labels->columns + x]];
}

static void
flood (const gint *labels, gint width, gint height, gint start, guint8 *reached, gint *stack)
{
  gint depth = 0;

  reached[start] = TRUE;
  for (stack[depth++] = start; depth > 0;) {
    const gint pixel = stack[--depth], x = pixel % width, y = pixel / width;
    const gint around[] = { x > 0 ? pixel - 1 : pixel, x < width - 1 ? pixel + 1 : pixel,
      y > 0 ? pixel - width : pixel, y < height - 1 ? pixel + width : pixel };

    for (gsize i = 0; i < G_N_ELEMENTS (around); i++) {
      if (!reached[around[i]] && labels[around[i]] == labels[start]) {
        reached[around[i]] = TRUE;
        stack[depth++] = around[i];
      }
    }
  }
}

static void
assert_one_component_each (const gint *labels, gint width, gint height, gint count)
{
  g_autofree guint8 *reached = g_new0 (guint8, (gsize) width * height);
  g_autofree gint *stack = g_new (gint, (gsize) width * height);
  g_autofree gint *components = g_new0 (gint, count);

  for (gint pixel = 0; pixel < width * height; pixel++) {
    if (reached[pixel] || labels[pixel] == -1)
      continue;
    g_assert_cmpuint (labels[pixel], <, count);
    components[labels[pixel]]++;
    flood (labels, width, height, pixel, reached, stack);
  }
  for (gint label = 0; label < count; label++)
    g_assert_cmpint (components[label], ==, 1);
}

static void
assert_regions (const GcvSuperpixelResult *result, const gint *labels, const TestImage *image)
{
  const gfloat *regions = gcv_array_read (result->regions, NULL);
  g_autofree gdouble *sums = g_new0 (gdouble, (gsize) 6 * result->count);

  g_assert_cmpint (result->regions->rows, ==, result->count);
  g_assert_cmpint (result->regions->columns, ==, 6);
  for (gint y = 0; y < image->height; y++) {
    for (gint x = 0; x < image->width; x++) {
      const guint8 *rgb = test_image_pixel (image, x, y);
      const gint values[] = { x, y, 1, rgb[0], rgb[1], rgb[2] };

      for (gint i = 0; i < 6 && labels[y * image->width + x] >= 0; i++)
        sums[6 * labels[y * image->width + x] + i] += values[i];
    }
  }
  for (gint i = 0; i < 6 * result->count; i++)
    g_assert_cmpfloat_with_epsilon (
        regions[i], i % 6 == 2 ? sums[i] : sums[i] / sums[i / 6 * 6 + 2], 1e-3);
}

static gint
compare_numbers (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

static void
add_pair (GArray *pairs, gint first, gint second)
{
  const gint64 pair =
      (gint64) MIN (first, second) * (G_GINT64_CONSTANT (1) << 32) + MAX (first, second);

  if (first != second && MIN (first, second) >= 0)
    g_array_append_val (pairs, pair);
}

static void
assert_neighbours (const GcvSuperpixelResult *result, const gint *labels, gint width, gint height)
{
  const gint *neighbours = gcv_array_read (result->neighbours, NULL);
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (gint64));
  gsize row = 0;

  for (gint pixel = 0; pixel < width * height; pixel++) {
    add_pair (pairs, labels[pixel], labels[pixel % width > 0 ? pixel - 1 : pixel]);
    add_pair (pairs, labels[pixel], labels[pixel >= width ? pixel - width : pixel]);
  }
  g_array_sort (pairs, compare_numbers);
  for (guint i = 0; i < pairs->len; i++) {
    const gint64 pair = g_array_index (pairs, gint64, i);

    if (i > 0 && pair == g_array_index (pairs, gint64, i - 1))
      continue;
    g_assert_cmpint (row, <, result->neighbours->rows);
    g_assert_cmpint (neighbours[2 * row], ==, pair >> 32);
    g_assert_cmpint (neighbours[2 * row + 1], ==, pair & G_MAXINT);
    row++;
  }
  g_assert_cmpint (result->neighbours->rows, ==, row);
}

static void
assert_ids (const GcvSuperpixelResult *result)
{
  g_autofree gint64 *ids =
      g_memdup2 (gcv_array_read (result->ids, NULL), gcv_array_get_size (result->ids));

  g_assert_cmpint (result->ids->rows, ==, result->count);
  if (result->count == 0)
    return;
  qsort (ids, result->count, sizeof *ids, compare_numbers);
  for (gint i = 0; i < result->count; i++)
    g_assert_cmpint (ids[i], >, i > 0 ? ids[i - 1] : -1);
  g_assert_cmpint (ids[result->count - 1], <, result->next_id);
}

static void
assert_covers (GcvStream *stream, const gint *labels, const TestImage *image, const GcvMask *mask)
{
  const GcvMaskView view = gcv_mask_get_view (mask);
  g_autofree guint8 *included =
      mask ? test_download (stream, view.data, (gsize) view.stride * image->height) : NULL;

  for (gint y = 0; y < image->height; y++) {
    for (gint x = 0; x < image->width; x++)
      g_assert_cmpint (
          labels[y * image->width + x] >= 0, ==, !mask || included[y * view.stride + x]);
  }
}

GcvSuperpixelResult
segment_masked_soundly (GcvStream *stream, GcvSuperpixel *superpixel, GcvMotionEstimator *estimator,
    const TestImage *image, const GcvMask *mask, const GcvSuperpixelParams *params)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GError) error = NULL;
  const GcvFrame frame = test_image_to_frame (image, GCV_FORMAT_RGB, arena);
  const GcvMotion *motion =
      estimator ? gcv_motion_estimator_process (estimator, &frame, NULL, NULL) : NULL;
  GcvSuperpixelResult result;

  gcv_superpixel_set_mask (superpixel, mask);
  gcv_superpixel_process (superpixel, &frame, motion, params, &result, &error);
  g_assert_no_error (error);
  g_assert_cmpint (result.labels->rows, ==, image->height);
  g_assert_cmpint (result.labels->columns, ==, image->width);

  const gint *labels = gcv_array_read (result.labels, NULL);
  assert_covers (stream, labels, image, mask);
  assert_one_component_each (labels, image->width, image->height, result.count);
  assert_regions (&result, labels, image);
  assert_neighbours (&result, labels, image->width, image->height);
  assert_ids (&result);
  return result;
}
