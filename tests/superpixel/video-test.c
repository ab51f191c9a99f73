/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How ids last, and end. */
#include "tests/superpixel/soundness.h"

#define WIDTH 320
#define HEIGHT 240
#define COUNT 200
#define NOISE 2

typedef struct
{
  GcvStream *stream;
  GcvSuperpixel *superpixel;
  GcvMotionEstimator *estimator;
  gint width;
  GcvSuperpixelParams params;
  GcvSuperpixelResult before, now;
  guint32 frames;
} Video;

static Video
video_new (GcvStream *stream)
{
  return (Video){ .stream = stream,
    .superpixel = gcv_superpixel_new (stream, 0),
    .params = params_with_count (COUNT) };
}

static void
video_clear (Video *video)
{
  gcv_superpixel_result_clear (&video->before);
  gcv_superpixel_result_clear (&video->now);
  gcv_superpixel_free (video->superpixel);
  g_clear_pointer (&video->estimator, gcv_motion_estimator_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Video, video_clear)

static gboolean
has_id (const GcvSuperpixelResult *result, gint64 id)
{
  const gint64 *ids = result->count ? gcv_array_read (result->ids, NULL) : NULL;

  for (gint i = 0; i < result->count; i++) {
    if (ids[i] == id)
      return TRUE;
  }
  return FALSE;
}

/* Takes @image, and adds a camera's noise. Returns how many ids have lasted. */
static gint
video_show (Video *video, TestImage *image)
{
  gint lasted = 0;

  if (image->width != video->width) {
    g_clear_pointer (&video->estimator, gcv_motion_estimator_free);
    video->estimator = gcv_motion_estimator_new (video->stream, image->width, image->height, NULL);
    video->width = image->width;
  }
  test_image_add_noise (image, NOISE, video->frames++);
  gcv_superpixel_result_clear (&video->before);
  video->before = video->now;
  video->now = segment_video_soundly (
      video->stream, video->superpixel, video->estimator, image, &video->params);
  g_free (image);

  const gint64 *ids = gcv_array_read (video->now.ids, NULL);
  const gint64 *parents = gcv_array_read (video->now.parents, NULL);
  for (gint i = 0; i < video->now.count; i++) {
    const gboolean is_old = ids[i] < video->before.next_id;

    g_assert_cmpint (is_old, ==, has_id (&video->before, ids[i]));
    g_assert_true (parents[i] == -1 || (!is_old && has_id (&video->before, parents[i])));
    lasted += is_old;
  }
  return lasted;
}

static TestImage *
new_scene (gint x, gint y, guint32 seed)
{
  return test_image_new_scene (WIDTH, HEIGHT, x, y, seed);
}

typedef struct
{
  gint left, top, right, bottom;
} Box;

/* The share of the pixels in @box that have the id which the pixel (@dx, @dy) away had before. */
static gdouble
share_kept (const Video *video, Box box, gint dx, gint dy)
{
  gint kept = 0;

  for (gint y = box.top; y < box.bottom; y++) {
    for (gint x = box.left; x < box.right; x++)
      kept += id_at (&video->now, x, y) == id_at (&video->before, x + dx, y + dy);
  }
  return (gdouble) kept / ((box.right - box.left) * (box.bottom - box.top));
}

static void
assert_pan_keeps (
    GcvStream *stream, const TestImage *source, gint count, gint dx, gint dy, gdouble share)
{
  const Box seen_before = { MAX (-dx, 0), MAX (-dy, 0), source->width - MAX (dx, 0),
    source->height - MAX (dy, 0) };
  g_auto (Video) video = video_new (stream);
  gdouble lowest = 1;

  video.params.count = count;
  for (gint i = 0; i < 6; i++) {
    video_show (
        &video, test_image_new_window (source, source->width, source->height, i * dx, i * dy));
    if (i > 0)
      lowest = MIN (lowest, share_kept (&video, seen_before, dx, dy));
  }
  g_test_message ("Pan of %d, %d: at least %.2f%% keep their id", dx, dy, 100 * lowest);
  g_assert_cmpfloat (lowest, >=, share);
}

static void
assert_pans_keep (GcvStream *stream, const TestImage *source, gint count)
{
  assert_pan_keeps (stream, source, count, 0, 0, 0.99);
  assert_pan_keeps (stream, source, count, 4, 0, 0.9);
  assert_pan_keeps (stream, source, count, -16, 0, 0.8);
  assert_pan_keeps (stream, source, count, 11, -11, 0.8);
}

static void
test_pans (GcvStream *stream)
{
  g_autoptr (TestImage) source = new_scene (0, 0, 1);

  assert_pans_keep (stream, source, COUNT);
}

static void
test_pans_of_a_photograph (GcvStream *stream)
{
  g_autofree gchar *path = test_require_data ("video-masks/images/00000.jpg");
  g_autoptr (TestImage) source = path ? test_image_load (path) : NULL;

  if (source)
    assert_pans_keep (stream, source, 1000);
}

static void
test_moving_object (GcvStream *stream)
{
  g_autoptr (TestImage) object = test_image_new_scene (100, 100, 0, 0, 5);
  g_auto (Video) video = video_new (stream);

  for (gint i = 0; i < 6; i++) {
    const gint left = 20 + 9 * i, top = 100 - 5 * i;
    TestImage *image = new_scene (0, 0, 1);

    for (gint y = 0; y < object->height; y++)
      memcpy (test_image_pixel (image, left, top + y), test_image_pixel (object, 0, y),
          (gsize) 3 * object->width);
    video_show (&video, image);
    if (i > 0) {
      g_assert_cmpfloat (
          share_kept (&video, (Box){ left, top, left + 100, top + 100 }, -9, 5), >, 0.8);
      g_assert_cmpfloat (share_kept (&video, (Box){ 200, 0, WIDTH, HEIGHT }, 0, 0), >, 0.97);
    }
  }
}

static void
test_motion (GcvStream *stream)
{
  g_auto (Video) video = video_new (stream);
  gint right = 0;

  video_show (&video, new_scene (0, 0, 1));
  video_show (&video, new_scene (50, -5, 1));

  const GcvVector *motion = gcv_array_read (video.now.motion, NULL);
  for (gint i = 0; i < video.now.count; i++)
    right += hypotf (motion[i].x + 50, motion[i].y - 5) < 0.5f;
  g_assert_cmpint (right, >, 0.85 * video.now.count);
}

static void
test_parents (GcvStream *stream)
{
  g_auto (Video) video = video_new (stream);
  gint pixels = 0, from_parent = 0;

  video_show (&video, new_scene (0, 0, 1));
  video.params.count += COUNT / 10;
  video_show (&video, new_scene (0, 0, 1));

  const gint64 *parents = gcv_array_read (video.now.parents, NULL);
  const gint *labels = gcv_array_read (video.now.labels, NULL);
  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    pixels += id_at (&video.now, i % WIDTH, i / WIDTH) >= video.before.next_id;
    from_parent += parents[labels[i]] == id_at (&video.before, i % WIDTH, i / WIDTH);
  }
  g_assert_cmpint (from_parent, >, 0.9 * pixels);
}

static TestImage *
new_lit_scene (gdouble gain, gdouble lift)
{
  TestImage *image = new_scene (0, 0, 1);

  for (gint i = 0; i < 3 * WIDTH * HEIGHT; i++)
    image->rgb[i] = (guint8) (image->rgb[i] * gain + lift);
  return image;
}

static void
test_changing_light (GcvStream *stream)
{
  g_auto (Video) video = video_new (stream);

  video_show (&video, new_lit_scene (1, 0));
  g_assert_cmpint (video_show (&video, new_lit_scene (0.5, 127)), >, 0.9 * COUNT);
  g_assert_cmpint (video_show (&video, new_lit_scene (1, 0)), >, 0.8 * COUNT);
  for (gint i = 1; i <= 6; i++) {
    video_show (&video, new_lit_scene (1 - 0.03 * i, 0));
    g_assert_cmpfloat (share_kept (&video, (Box){ 0, 0, WIDTH, HEIGHT }, 0, 0), >, 0.9);
  }
}

static void
test_new_ground (GcvStream *stream)
{
  for (gint speed = 4; speed <= 16; speed *= 4) {
    g_auto (Video) video = video_new (stream);

    video_show (&video, new_scene (0, 0, 1));
    const gint64 first_new = video.now.next_id;
    for (gint x = speed; x <= 128; x += speed) {
      video_show (&video, new_scene (x, 0, 1));
      g_assert_cmpint (video.now.start, ==, GCV_SUPERPIXEL_WARM_START);
      g_assert_cmpint (ABS (video.now.count - COUNT), <=, COUNT / 10);
    }
    for (gint y = 0; y < HEIGHT; y++)
      g_assert_cmpint (id_at (&video.now, WIDTH - 64, y), >=, first_new);
  }
}

static void
test_fresh_starts (GcvStream *stream)
{
  g_auto (Video) video = video_new (stream);

  video_show (&video, new_scene (0, 0, 1));
  g_assert_cmpint (video.now.start, ==, GCV_SUPERPIXEL_COLD_START);
  g_assert_cmpint (video_show (&video, new_scene (0, 0, 2)), ==, 0);
  g_assert_cmpint (video.now.start, ==, GCV_SUPERPIXEL_SCENE_CUT);
  g_assert_cmpint (video_show (&video, new_scene (0, 0, 2)), >, COUNT * 0.95);
  g_assert_cmpint (video.now.start, ==, GCV_SUPERPIXEL_WARM_START);

  gcv_superpixel_restart (video.superpixel);
  g_assert_cmpint (video_show (&video, new_scene (0, 0, 2)), ==, 0);
  g_assert_cmpint (video_show (&video, test_image_new_scene (WIDTH - 1, HEIGHT, 0, 0, 2)), ==, 0);
  g_assert_cmpint (video.now.start, ==, GCV_SUPERPIXEL_COLD_START);
}

static void
assert_same_as_alone (Video *video, gint x, guint32 seed)
{
  g_auto (Video) alone = video_new (video->stream);

  alone.frames = video->frames;
  video_show (&alone, new_scene (x, 0, seed));
  g_assert_cmpint (video_show (video, new_scene (x, 0, seed)), ==, 0);
  g_assert_cmpmem (gcv_array_read (video->now.labels, NULL), gcv_array_get_size (video->now.labels),
      gcv_array_read (alone.now.labels, NULL), gcv_array_get_size (alone.now.labels));
}

static void
test_stills_forget_the_past (GcvStream *stream)
{
  g_auto (Video) video = video_new (stream);

  video_show (&video, new_scene (0, 0, 1));
  video_show (&video, new_scene (5, 0, 1));
  assert_same_as_alone (&video, 0, 2);
  video.params.temporal = FALSE;
  assert_same_as_alone (&video, 3, 2);
}

static void
test_count_changes (GcvStream *stream)
{
  static const gint counts[] = { 215, 200, 185, 900, 20 };
  g_auto (Video) video = video_new (stream);

  video_show (&video, new_scene (0, 0, 1));
  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++) {
    video.params.count = counts[i];

    const gint lasted = video_show (&video, new_scene (0, 0, 1));
    g_assert_cmpint (ABS (video.now.count - counts[i]), <=, counts[i] / 50);
    g_assert_true (i < 3 ? lasted > 170 : lasted == 0);
  }
}

static gint64
ids_used (GcvStream *stream, gdouble alpha)
{
  g_auto (Video) video = video_new (stream);

  video.params.alpha = alpha;
  for (gint i = 0; i < 8; i++)
    video_show (&video, new_scene (6 * i, 0, 1));
  return video.now.next_id;
}

static void
test_alpha_makes_ids_last (GcvStream *stream)
{
  g_assert_cmpint (ids_used (stream, 100), <, ids_used (stream, 0.01));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/superpixel/video/pans", test_pans);
  test_add_for_backends ("/superpixel/video/pans-of-a-photograph", test_pans_of_a_photograph);
  test_add_for_backends ("/superpixel/video/moving-object", test_moving_object);
  test_add_for_backends ("/superpixel/video/motion", test_motion);
  test_add_for_backends ("/superpixel/video/parents", test_parents);
  test_add_for_backends ("/superpixel/video/changing-light", test_changing_light);
  test_add_for_backends ("/superpixel/video/new-seeds", test_new_ground);
  test_add_for_backends ("/superpixel/video/fresh-starts", test_fresh_starts);
  test_add_for_backends ("/superpixel/video/stills-forget-the-past", test_stills_forget_the_past);
  test_add_for_backends ("/superpixel/video/count-changes", test_count_changes);
  test_add_for_backends ("/superpixel/video/alpha-makes-ids-last", test_alpha_makes_ids_last);
  return g_test_run ();
}
