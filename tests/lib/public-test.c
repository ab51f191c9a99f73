/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The installed library. */
#include "tests/support/element.h"

#include <cudavision/cudavision.h>

#define WIDTH 320
#define HEIGHT 240

static GstBuffer *
process_pan (const gchar *line, GstVideoFormat format)
{
  const GstVideoInfo info = test_video_info (format, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", line);
  g_autoptr (TestImage) first = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  g_autoptr (TestImage) second = test_image_new_scene (WIDTH, HEIGHT, 6, 0, 1);

  gst_buffer_unref (test_harness_process (harness, first, &info, 0));
  return test_harness_process (harness, second, &info, 1);
}

static CudaVisionResult *
get_result (const gchar *elements, const gchar *backend, const gchar *name)
{
  g_autofree gchar *line = g_strdup_printf ("%s backend=%s", elements, backend);
  g_autoptr (GstBuffer) buffer = process_pan (line, GST_VIDEO_FORMAT_RGB);

  g_assert_null (cudavision_result_new_from_buffer (buffer, "nothing"));
  return cudavision_result_new_from_buffer (buffer, name);
}

static void
test_superpixels (const gchar *backend)
{
  g_autoptr (CudaVisionResult) result =
      get_result ("cudasuperpixel count=100", backend, "superpixel");
  gint width, height, count, id_count, pairs, field, area = 0;
  const gint32 *labels = cudavision_result_get_labels (result, &width, &height);
  const CudaVisionSuperpixel *superpixels = cudavision_result_get_superpixels (result, &count);

  g_assert_true (width == WIDTH && height == HEIGHT);
  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    area += labels[i] == 5;
  g_assert_cmpfloat (superpixels[5].area, ==, area);
  g_assert_nonnull (cudavision_result_get_ids (result, &id_count));
  g_assert_nonnull (cudavision_result_get_neighbours (result, &pairs));
  g_assert_true (gst_structure_get (cudavision_result_get_fields (result), "count",
      gst_structure_get_field_type (cudavision_result_get_fields (result), "count"), &field, NULL));
  g_assert_true (id_count == count && field == count && pairs > count);

  /* Its `regions` are not cudasaliency's. */
  g_assert_null (cudavision_result_get_boxes (result, &count));
  g_assert_cmpint (count, ==, 0);
  g_assert_null (cudavision_result_get_array (result, "labels", CUDAVISION_FLOAT32, NULL, NULL));

  gconstpointer on_gpu =
      cudavision_result_get_device_array (result, "labels", CUDAVISION_INT32, NULL, NULL);
  g_assert_cmpint (on_gpu != NULL, ==, g_str_equal (backend, "cuda"));
  g_assert_true (on_gpu != labels);
}

static void
test_matches (const gchar *backend)
{
  g_autoptr (CudaVisionResult) result =
      get_result ("cudasift backend=cpu ! cudamatch", backend, "match");
  gint count, window, points, tracks;
  const CudaVisionMatch *matches = cudavision_result_get_matches (result, &count);
  const CudaVisionPointPair *pairs = cudavision_result_get_points (result, NULL);
  gdouble homography[9];

  g_assert_cmpint (count, >, 20);
  for (gint i = 0; i < count; i++)
    g_assert_true (!matches[i].inlier || fabsf (pairs[i].reference_x - pairs[i].x - 6) < 4);
  g_assert_true (cudavision_result_get_homography (result, homography));
  g_assert_cmpfloat_with_epsilon (homography[2] / homography[8], -6, 0.3);
  g_assert_nonnull (cudavision_result_get_correspondence (result, &window, &points));
  g_assert_nonnull (cudavision_result_get_tracks (result, &tracks));
  g_assert_true (window >= 1 && points == tracks);
  g_assert_nonnull (cudavision_result_get_track_ids (result, &tracks));
  g_assert_nonnull (cudavision_result_get_track_points (result, &points));
  g_assert_cmpint (points, ==, tracks);
}

static void
test_maps (const gchar *backend)
{
  g_autoptr (CudaVisionResult) flip = get_result ("cudaflip", backend, "flip");
  g_autoptr (CudaVisionResult) saliency = get_result ("cudasaliency", backend, "saliency");
  gint width, height, bins, count;
  const guint32 *histogram = cudavision_result_get_histogram (flip, &bins);
  guint pixels = 0;

  g_assert_nonnull (cudavision_result_get_map (flip, &width, &height));
  for (gint i = 0; i < bins; i++)
    pixels += histogram[i];
  g_assert_true (width == WIDTH && height == HEIGHT && bins == 100 && pixels == WIDTH * HEIGHT);
  g_assert_false (cudavision_result_get_homography (flip, NULL));

  const CudaVisionBox *boxes = cudavision_result_get_boxes (saliency, &count);
  g_assert_cmpint (count, >, 0);
  g_assert_true (boxes[0].width > 0 && boxes[0].x + boxes[0].width <= WIDTH);
}

static CudaVisionEngine *
new_engine (const gchar *backend)
{
  const CudaVisionBackend wanted =
      g_str_equal (backend, "cpu") ? CUDAVISION_BACKEND_CPU : CUDAVISION_BACKEND_CUDA;
  CudaVisionEngine *engine = cudavision_engine_new (wanted, -1, NULL);

  g_assert_cmpint (cudavision_engine_get_backend (engine), ==, wanted);
  return engine;
}

static void
test_engine_backends (void)
{
  g_autoptr (CudaVisionEngine) cuda = cudavision_engine_new (CUDAVISION_BACKEND_CUDA, -1, NULL);
  g_autoptr (CudaVisionEngine) any = cudavision_engine_new (CUDAVISION_BACKEND_AUTO, -1, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_cmpint (cudavision_engine_get_backend (any), ==,
      cuda ? CUDAVISION_BACKEND_CUDA : CUDAVISION_BACKEND_CPU);
  g_assert_null (cudavision_engine_new (CUDAVISION_BACKEND_AUTO, 99, &error));
  g_assert_error (error, CUDAVISION_ERROR, CUDAVISION_ERROR_UNAVAILABLE);
}

/* NULL would mean failure. */
static void
test_nothing_to_do (const gchar *backend)
{
  g_autoptr (CudaVisionEngine) engine = new_engine (backend);
  const gint ends[] = { 0, 0 };
  const guint8 grey = 0;
  g_autofree gint32 *matches =
      cudavision_engine_match_images (engine, NULL, CUDAVISION_UINT8, 128, ends, 2, 0.8, NULL);
  g_autofree guint8 *descriptors = cudavision_engine_describe (
      engine, CUDAVISION_PROFILE_OPENCV, &grey, 1, 1, 1, NULL, 0, TRUE, NULL);

  g_assert_nonnull (matches);
  g_assert_nonnull (descriptors);
}

static void
test_match_images (const gchar *backend)
{
  const gfloat descriptors[] = { 0, 0, 10, 10, 20, 0, /**/ 19, 1, 1, 0 };
  const gint ends[] = { 3, 5 };
  const gint32 expected[] = { 0, 1, 2, 2, 0, /**/ 1, -1, 0, 0, 1 };
  g_autoptr (CudaVisionEngine) engine = new_engine (backend);
  g_autoptr (GError) error = NULL;
  g_autofree gint32 *matrix = cudavision_engine_match_images (
      engine, descriptors, CUDAVISION_FLOAT32, 2, ends, 2, 0.8, &error);

  g_assert_no_error (error);
  g_assert_cmpmem (matrix, sizeof expected, expected, sizeof expected);
  g_assert_null (cudavision_engine_match_images (
      engine, descriptors, CUDAVISION_FLOAT32, 257, ends, 2, 0.8, &error));
  g_assert_error (error, CUDAVISION_ERROR, CUDAVISION_ERROR_INVALID);
}

/* Describing the keypoints that cudasift found gives descriptors that match its own. */
static void
test_describe (const gchar *backend)
{
  g_autofree gchar *line =
      g_strdup_printf ("cudasift overlay=none max-features=50 backend=%s", backend);
  g_autoptr (GstBuffer) buffer = process_pan (line, GST_VIDEO_FORMAT_GRAY8);
  g_autoptr (CudaVisionResult) result = cudavision_result_new_from_buffer (buffer, "sift");
  g_autoptr (CudaVisionEngine) engine = new_engine (backend);
  g_autofree guint8 *grey = g_malloc ((gsize) WIDTH * HEIGHT);
  g_autoptr (GError) error = NULL;
  CudaVisionKeypoint keypoints[50];
  gint count;

  memcpy (keypoints, cudavision_result_get_keypoints (result, &count), sizeof keypoints);
  g_assert_cmpint (count, ==, 50);
  gst_buffer_extract (buffer, 0, grey, (gsize) WIDTH * HEIGHT);
  g_autofree guint8 *described = cudavision_engine_describe (
      engine, CUDAVISION_PROFILE_FAST, grey, WIDTH, HEIGHT, WIDTH, keypoints, count, FALSE, &error);
  g_assert_no_error (error);

  const guint8 *own = cudavision_result_get_descriptors (result, NULL);
  for (gint i = 0; i < count; i++) {
    gdouble squares = 0;

    for (gint j = i * CUDAVISION_DESCRIPTOR_SIZE; j < (i + 1) * CUDAVISION_DESCRIPTOR_SIZE; j++)
      squares += (own[j] - described[j]) * (own[j] - described[j]);
    /* Unrelated descriptors are 300 or more apart. */
    g_assert_cmpfloat (sqrt (squares), <, 100);
  }

  g_assert_null (cudavision_engine_describe (
      engine, CUDAVISION_PROFILE_FAST, grey, WIDTH, HEIGHT, 1, keypoints, count, FALSE, &error));
  g_assert_error (error, CUDAVISION_ERROR, CUDAVISION_ERROR_INVALID);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/public/superpixels", test_superpixels);
  test_add_for_elements ("/public/matches", test_matches);
  test_add_for_elements ("/public/maps", test_maps);
  g_test_add_func ("/public/engine-backends", test_engine_backends);
  test_add_for_elements ("/public/nothing-to-do", test_nothing_to_do);
  test_add_for_elements ("/public/match-images", test_match_images);
  test_add_for_elements ("/public/describe", test_describe);
  return g_test_run ();
}
