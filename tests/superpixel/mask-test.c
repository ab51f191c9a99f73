/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Superpixels under a mask that has any shape, and changes. */
#include "tests/superpixel/soundness.h"

#define WIDTH 203
#define HEIGHT 150

typedef struct
{
  GcvStream *stream;
  GcvSuperpixel *superpixel;
  GcvMotionEstimator *estimator;
  GcvMask *mask;
  GcvSuperpixelParams params;
  GcvSuperpixelResult last, result;
} Video;

static const GcvMaskBox whole = { 0, 0, WIDTH, HEIGHT };

static Video
video_new (GcvStream *stream, gint count)
{
  return (Video){ stream, gcv_superpixel_new (stream, 0),
    gcv_motion_estimator_new (stream, WIDTH, HEIGHT, NULL),
    gcv_mask_new (stream, &(GcvMaskParams){ .width = WIDTH, .height = HEIGHT }, NULL),
    .params = params_with_count (count) };
}

static void
video_clear (Video *video)
{
  gcv_superpixel_result_clear (&video->last);
  gcv_superpixel_result_clear (&video->result);
  gcv_superpixel_free (video->superpixel);
  gcv_motion_estimator_free (video->estimator);
  gcv_mask_free (video->mask);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Video, video_clear)

/* The scene has moved @pan pixels to the right. */
static void
show (Video *video, gint pan, const GcvMaskBox *boxes, gint count)
{
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, -pan, 0, 1);

  gcv_superpixel_result_clear (&video->last);
  video->last = video->result;
  g_assert_true (gcv_mask_update (video->mask, boxes, count, NULL));
  video->result = segment_masked_soundly (
      video->stream, video->superpixel, video->estimator, image, video->mask, &video->params);
}

/* Of the pixels in @box: those with the id that the last frame had @step pixels to their left. */
static gdouble
share_kept (const Video *video, GcvMaskBox box, gint step)
{
  gint kept = 0;

  for (gint y = box.top; y < box.bottom; y++) {
    for (gint x = box.left; x < box.right; x++)
      kept += id_at (&video->result, x, y) == id_at (&video->last, x - step, y);
  }
  return (gdouble) kept / ((box.right - box.left) * (box.bottom - box.top));
}

static void
assert_count (const Video *video, gdouble tolerance)
{
  g_assert_cmpfloat_with_epsilon (
      video->result.count, video->params.count, tolerance * video->params.count);
}

static void
set_picture (Video *video, guint8 *pixels)
{
  GcvFrame picture;

  gcv_frame_init (
      &picture, GCV_FORMAT_GRAY8, WIDTH, HEIGHT, &pixels, &(gint){ WIDTH }, &(GcvColorimetry){ 0 });
  gcv_mask_set_picture (video->mask, &picture);
}

static void
test_shapes (GcvStream *stream)
{
  static guint8 pixels[WIDTH * HEIGHT];

  for (gint shape = 0; shape < 4; shape++) {
    g_auto (Video) video = video_new (stream, 100);

    for (gint i = 0; i < WIDTH * HEIGHT; i++) {
      const gint x = i % WIDTH, y = i / WIDTH, radius = (gint) hypot (x - 100, y - 75);
      /* A ring, slanting stripes, a sieve, and one pixel. */
      const gboolean included[] = { radius > 20 && radius < 70, (x + y) % 40 < 12, i % 7 != 0,
        x == 70 && y == 64 };

      pixels[i] = included[shape] ? G_MAXUINT8 : 0;
    }
    set_picture (&video, pixels);
    for (gint frame = 0; frame < 3; frame++) {
      show (&video, 2 * frame, &whole, 1);
      if (shape == 3)
        g_assert_cmpint (video.result.count, ==, 1);
      else
        assert_count (&video, frame == 0 ? 0.05 : 0.15);
    }
  }
}

static void
test_more_pieces_than_room (GcvStream *stream)
{
  static guint8 pixels[WIDTH * HEIGHT];
  g_auto (Video) video = video_new (stream, 10);
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  const GcvFrame frame = test_image_to_frame (image, GCV_FORMAT_RGB, arena);
  gint labelled = 0;

  for (gint i = 0; i < WIDTH * HEIGHT; i += 2)
    pixels[i] = G_MAXUINT8;
  set_picture (&video, pixels);
  g_assert_true (gcv_mask_update (video.mask, &whole, 1, NULL));
  gcv_superpixel_set_mask (video.superpixel, video.mask);
  g_assert_true (
      gcv_superpixel_process (video.superpixel, &frame, NULL, &video.params, &video.result, NULL));

  const gint *labels = gcv_array_read (video.result.labels, NULL);
  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    g_assert_true (labels[i] == -1 || (pixels[i] && labels[i] < video.result.count));
    labelled += labels[i] >= 0;
  }
  g_assert_cmpint (labelled, ==, video.result.count);
  g_assert_cmpint (labelled, >=, 10);
}

/* A box that slides over a still scene, and one that moves with the scene. */
static void
test_ids_stay_with_the_scene (GcvStream *stream)
{
  for (gint step = 0; step <= 5; step += 5) {
    g_auto (Video) video = video_new (stream, 80);

    for (gint frame = 0; frame < 6; frame++) {
      const gint left = 10 + 5 * frame;

      show (&video, step * frame, &(GcvMaskBox){ left, 20, left + 120, 130 }, 1);
      assert_count (&video, 0.1);
      if (frame > 1)
        g_assert_cmpfloat (
            share_kept (&video, (GcvMaskBox){ left, 20, left + 115, 130 }, step), >, 0.9);
    }
  }
}

/* Of the superpixels in the left half: all, or those whose ids are @old. */
static gint
count_left_ids (const Video *video, gboolean old)
{
  const gfloat *regions = gcv_array_read (video->result.regions, NULL);
  const gint64 *ids = gcv_array_read (video->result.ids, NULL);
  gint count = 0;

  for (gsize i = 0; i < (gsize) video->result.count; i++)
    count += regions[6 * i] < 100 && (!old || ids[i] < video->last.next_id);
  return count;
}

/* The count is shared out anew, by merges and splits that leave the other ids alone. */
static void
test_boxes_come_and_go (GcvStream *stream)
{
  static const GcvMaskBox boxes[] = { { 0, 0, 90, 100 }, { 110, 40, 203, 150 } };
  g_auto (Video) video = video_new (stream, 100);

  show (&video, 0, boxes, 1);
  show (&video, 0, boxes, 2);
  assert_count (&video, 0.05);
  g_assert_cmpint (count_left_ids (&video, FALSE), >, 35);
  g_assert_cmpint (count_left_ids (&video, TRUE), >, 0.9 * count_left_ids (&video, FALSE));

  const gint staying = count_left_ids (&video, FALSE);
  show (&video, 0, boxes, 1);
  assert_count (&video, 0.05);
  g_assert_cmpint (count_left_ids (&video, TRUE), >, 0.9 * staying);

  const gint64 unused = video.result.next_id;
  show (&video, 0, NULL, 0);
  g_assert_cmpint (video.result.count, ==, 0);
  show (&video, 0, boxes, 1);
  assert_count (&video, 0.05);
  g_assert_cmpint (id_at (&video.result, 0, 0), >=, unused);
}

/* The superpixels at the edge take in what is new, and must be split as they grow. */
static void
test_box_grows_slowly (GcvStream *stream)
{
  g_auto (Video) video = video_new (stream, 60);
  gfloat largest = 0;

  for (gint right = 100; right < 200; right += 3)
    show (&video, 0, &(GcvMaskBox){ 0, 0, right, HEIGHT }, 1);

  const gfloat *regions = gcv_array_read (video.result.regions, NULL);
  for (gsize i = 0; i < (gsize) video.result.count; i++)
    largest = MAX (largest, regions[6 * i + 2]);
  g_assert_cmpint (count_left_ids (&video, FALSE), <, video.result.count * 2 / 3);
  g_assert_cmpfloat (largest, <, 5.0 * video.mask->area / video.result.count);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/superpixel/mask/shapes", test_shapes);
  test_add_for_backends ("/superpixel/mask/more-pieces-than-room", test_more_pieces_than_room);
  test_add_for_backends ("/superpixel/mask/ids-stay", test_ids_stay_with_the_scene);
  test_add_for_backends ("/superpixel/mask/boxes-come-and-go", test_boxes_come_and_go);
  test_add_for_backends ("/superpixel/mask/box-grows", test_box_grows_slowly);
  return g_test_run ();
}
