/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/sift/run.h"

Run *
run_new (GcvStream *stream, GcvSiftProfile profile, const TestImage *image, GcvFormat format)
{
  g_autoptr (GError) error = NULL;
  Run *run = g_new0 (Run, 1);

  run->arena = gcv_arena_new (stream);
  run->frame = test_image_to_frame (image, format, run->arena);
  gcv_sift_params_init (&run->params, profile);
  run->params.max_features = 0;
  run->sift = gcv_sift_new (stream, image->width, image->height, &run->params, &error);
  g_assert_no_error (error);
  return run;
}

void
run_free (Run *run)
{
  gcv_sift_free (run->sift);
  gcv_arena_free (run->arena);
  g_free (run);
}

static Found *
found_new (GcvSiftFeatures features)
{
  g_autoptr (GError) error = NULL;
  Found *found = g_new (Found, 1);

  *found = (Found){ features.count, features.truncated, .features = features };
  g_assert_nonnull (features.keypoints);
  g_assert_cmpint (features.keypoints->rows, ==, features.count);
  g_assert_cmpint (features.descriptors->rows, ==, features.count);
  found->points = gcv_array_read (features.keypoints, &error);
  g_assert_no_error (error);
  found->descriptors = gcv_array_read (features.descriptors, &error);
  g_assert_no_error (error);
  return found;
}

Found *
run_extract (Run *run)
{
  g_autoptr (GError) error = NULL;
  GcvSiftFeatures features = { 0 };

  if (gcv_sift_set_params (run->sift, &run->params, &error))
    gcv_sift_extract (run->sift, &run->frame, &run->masks, &features, &error);
  g_assert_no_error (error);
  return found_new (features);
}

Found *
run_describe (Run *run, const GcvSiftKeypoint *points, gint count, gboolean orient)
{
  g_autoptr (GError) error = NULL;
  GcvSiftFeatures features = { 0 };

  if (gcv_sift_set_params (run->sift, &run->params, &error))
    gcv_sift_describe (run->sift, &run->frame, points, count, orient, &features, &error);
  g_assert_no_error (error);
  return found_new (features);
}

void
found_free (Found *found)
{
  gcv_sift_features_clear (&found->features);
  g_free (found);
}

void
found_assert_head (const Found *found, const Found *all, gint count)
{
  g_assert_cmpint (found->count, ==, count);
  g_assert_cmpint (all->count, >=, count);
  g_assert_cmpmem (
      found->points, count * sizeof *all->points, all->points, count * sizeof *all->points);
  g_assert_cmpmem (found->descriptors, count * sizeof *all->descriptors, all->descriptors,
      count * sizeof *all->descriptors);
}

TestImage *
dots_new (gint width, gint height, gint period)
{
  TestImage *image = test_image_new (width, height);

  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      const gint dx = x % period - period / 2, dy = y % period - period / 2;

      memset (test_image_pixel (image, x, y), dx * dx + dy * dy < period ? 20 : 230, 3);
    }
  }
  return image;
}
