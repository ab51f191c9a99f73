/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion stage against known motion, and CUDA against the CPU. */
#include "cuda/motion/motion.h"
#include "tests/motion/views.h"
#include "tests/support/backends.h"

#define WIDTH 320
#define HEIGHT 180

static const View origin = { 0 };

static GcvMotionEstimator *
estimator_new (GcvStream *stream)
{
  return gcv_motion_estimator_new (stream, WIDTH, HEIGHT, NULL);
}

static TestImage *
render (View view)
{
  return view_render (view, WIDTH, HEIGHT);
}

/* Takes @image. */
static const GcvMotion *
show_as (GcvStream *stream, GcvMotionEstimator *estimator, TestImage *image, GcvFormat format,
    const GcvMotion *offered)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GError) error = NULL;
  const GcvFrame frame = test_image_to_frame (image, format, arena);
  const GcvMotion *motion = gcv_motion_estimator_process (estimator, &frame, offered, &error);

  g_assert_no_error (error);
  g_free (image);
  return motion;
}

static const GcvMotion *
show (GcvStream *stream, GcvMotionEstimator *estimator, TestImage *image)
{
  return show_as (stream, estimator, image, GCV_FORMAT_RGB, NULL);
}

/* Takes both. */
static GcvCamera
camera_between (GcvStream *stream, TestImage *first, TestImage *second)
{
  g_autoptr (GcvMotionEstimator) estimator = estimator_new (stream);

  show (stream, estimator, first);
  return show (stream, estimator, second)->camera;
}

static GcvFlow
download_flow (const GcvMotion *motion)
{
  GcvFlow flow = motion->flow;

  flow.vectors =
      test_download (motion->stream, flow.vectors, sizeof (GcvVector) * flow.width * flow.height);
  return flow;
}

static void
assert_camera (GcvCamera camera, View view, gdouble tolerance)
{
  g_assert_true (camera.found);
  g_assert_false (camera.cut);
  for (gint corner = 0; corner < 4; corner++) {
    const gint x = corner % 2 * WIDTH, y = corner / 2 * HEIGHT;
    gdouble point[2] = { x, y };

    view_locate (view, origin, WIDTH, HEIGHT, point);
    for (gint i = 0; i < 2; i++) {
      g_assert_cmpfloat_with_epsilon (
          (gdouble) camera.map[i][0] * x + (gdouble) camera.map[i][1] * y + camera.map[i][2],
          point[i], tolerance);
    }
  }
}

static void
test_known_warps (GcvStream *stream)
{
  static const View views[] = { { 0 }, { .x = 0.3, -0.6 }, { .x = 7.3, 3.6, 0.01 },
    { .x = -20, 9, -0.05 }, { .x = 101.5, -30 } };

  for (gsize i = 0; i < G_N_ELEMENTS (views); i++) {
    g_autoptr (GcvMotionEstimator) estimator = estimator_new (stream);
    gdouble error = 0;

    g_assert_false (show (stream, estimator, render (origin))->follows);
    const GcvMotion *motion = show (stream, estimator, render (views[i]));
    const GcvFlow flow = download_flow (motion);
    for (gint y = 0; y < HEIGHT; y++) {
      for (gint x = 0; x < WIDTH; x++) {
        const GcvVector vector = gcv_flow_at (&flow, (gfloat) x, (gfloat) y);
        gdouble point[2] = { x, y };

        view_locate (origin, views[i], WIDTH, HEIGHT, point);
        error += hypot (x - point[0] - vector.x, y - point[1] - vector.y) / (WIDTH * HEIGHT);
      }
    }
    g_free (flow.vectors);
    g_test_message ("mean endpoint error %.3f", error);
    g_assert_cmpfloat (error, <, 0.06);
    assert_camera (motion->camera, views[i], 0.15);
  }
}

static TestImage *
with_object (TestImage *image, gint x, gint y, gint width, gint height)
{
  g_autoptr (TestImage) object = view_render ((View){ .seed = 5 }, width, height);

  test_image_paste (image, object, x, y);
  return image;
}

static void
test_object (GcvStream *stream)
{
  const View view = { .x = 3.5, -1 };
  g_autoptr (GcvMotionEstimator) estimator = estimator_new (stream);

  show (stream, estimator, with_object (render (origin), 40, 20, 110, 160));
  const GcvMotion *motion = show (stream, estimator, with_object (render (view), 46, 22, 110, 160));
  const GcvFlow flow = download_flow (motion);
  const GcvVector inside = gcv_flow_from (&flow, 140, 90), outside = gcv_flow_at (&flow, 170, 90);
  const GcvVector of_camera = gcv_camera_flow_at (&motion->camera, 170, 90);

  g_free (flow.vectors);
  assert_camera (motion->camera, view, 0.2);
  g_assert_cmpfloat (hypotf (inside.x - 6, inside.y - 2), <, 0.3);
  g_assert_cmpfloat (hypotf (outside.x - of_camera.x, outside.y - of_camera.y), <, 0.3);
}

static TestImage *
with_light (TestImage *image, gdouble gain, gdouble offset)
{
  for (gint i = 0; i < 3 * image->width * image->height; i++)
    image->rgb[i] = (guint8) CLAMP (image->rgb[i] * gain + offset, 0, 255);
  return image;
}

static TestImage *
soft (View view)
{
  return with_light (render (view), 0.15, 100);
}

static TestImage *
with_captions (TestImage *image)
{
  return with_object (with_object (image, 5, 4, 300, 14), 5, HEIGHT - 20, 300, 14);
}

static void
test_fixed_captions (GcvStream *stream)
{
  const View view = { .x = 6, 0 };

  assert_camera (
      camera_between (stream, with_captions (soft (origin)), with_captions (soft (view))), view,
      0.5);
}

/* @lines of white strokes, across the middle of the frame. */
static TestImage *
with_credits (TestImage *image, gint lines)
{
  g_autoptr (TestImage) letters = view_render ((View){ .seed = 7 }, 2 * WIDTH, 2 * HEIGHT);

  for (gint y = HEIGHT / 2 - 12 * lines; y < HEIGHT / 2 + 12 * lines; y++) {
    for (gint x = 30; x < WIDTH - 30; x++) {
      if (y % 24 < 14 && *test_image_pixel (letters, 2 * x, 2 * y) % 32 < 10)
        memset (test_image_pixel (image, x, y), 255, 3);
    }
  }
  return image;
}

static void
test_fixed_credits (GcvStream *stream)
{
  static const View views[] = { { .x = 0.8, 0.3 }, { .x = 6, -2 } };

  for (gsize i = 0; i < G_N_ELEMENTS (views); i++) {
    assert_camera (camera_between (stream, with_credits (with_light (render (origin), 0.5, 0), 5),
                       with_credits (with_light (render (views[i]), 0.5, 0), 5)),
        views[i], 0.5);
  }
}

/* Leaves a band of detail along the top and the bottom. */
static TestImage *
with_plain_wall (TestImage *image)
{
  g_autoptr (TestImage) wall = with_light (test_image_new (WIDTH, HEIGHT - 70), 0, 128);

  test_image_paste (image, wall, 0, 35);
  return image;
}

static void
test_person_before_a_wall (GcvStream *stream)
{
  assert_camera (
      camera_between (stream, with_object (with_plain_wall (render (origin)), 105, 0, 100, HEIGHT),
          with_object (with_plain_wall (render (origin)), 111, 0, 100, HEIGHT)),
      origin, 0.25);
}

static void
test_light_is_no_cut (GcvStream *stream)
{
  static const gdouble lights[][2] = { { 1, 90 }, { 1.6, 0 }, { 0.2, 0 }, { 0.05, 0 } };
  const View view = { .x = 4, 2 };

  for (gsize i = 0; i < G_N_ELEMENTS (lights); i++) {
    const gdouble gain = lights[i][0], offset = lights[i][1];

    assert_camera (
        camera_between (stream, render (origin), with_light (render (view), gain, offset)), view,
        0.3);
    assert_camera (
        camera_between (stream, with_light (render (origin), gain, offset), render (view)), view,
        0.3);
  }
}

static void
test_cuts (GcvStream *stream)
{
  const GcvCamera blank =
      camera_between (stream, test_image_new (WIDTH, HEIGHT), test_image_new (WIDTH, HEIGHT));

  g_assert_false (blank.cut || blank.found);
  g_assert_true (camera_between (stream, render (origin), render ((View){ .seed = 1 })).cut);
  g_assert_true (camera_between (stream, with_object (soft (origin), 20, 65, 80, 100),
      with_object (soft (origin), 220, 65, 80, 100))
                     .cut);
  g_assert_false (
      camera_between (stream, with_object (test_image_new (WIDTH, HEIGHT), 20, 65, 12, 12),
          with_object (test_image_new (WIDTH, HEIGHT), 220, 65, 12, 12))
          .cut);
}

static TestImage *
with_bars (TestImage *image)
{
  g_autoptr (TestImage) bar = with_light (test_image_new (WIDTH, 23), 0, 0);

  test_image_paste (image, bar, 0, 0);
  test_image_paste (image, bar, 0, HEIGHT - bar->height);
  return image;
}

static void
test_cuts_between_bars (GcvStream *stream)
{
  for (gint seed = 1; seed <= 12; seed++) {
    g_assert_true (camera_between (stream, with_bars (with_light (render (origin), 0.6, 100)),
        with_bars (with_light (render ((View){ .seed = seed }), 0.6, 100)))
                       .cut);
  }
}

/* The camera follows a subject ever faster, until the flow loses the scene behind it. */
static void
test_following_is_no_cut (GcvStream *stream)
{
  g_autoptr (GcvMotionEstimator) estimator = estimator_new (stream);
  gfloat last_change = 0, rise = 0;

  for (gint i = 0; i < 7; i++) {
    TestImage *scene = with_light (render ((View){ .x = 7.0 * i * i }), 0.7, -40);
    const GcvCamera camera =
        show (stream, estimator, with_object (scene, 110, 40, 100, 110))->camera;

    g_assert_false (camera.cut);
    rise = MAX (rise, camera.change - last_change);
    last_change = camera.change;
  }
  g_assert_cmpfloat (rise, >, 0.35);
}

static void
assert_same (const GcvMotion *a, const GcvMotion *b)
{
  const GcvFlow flows[] = { download_flow (a), download_flow (b) };
  const gsize size = sizeof (GcvVector) * a->flow.width * a->flow.height;
  g_autofree GcvCamera *pending = test_download (b->stream, b->pending_camera, sizeof *pending);

  for (gint i = 0; i < a->pyramid.level_count; i++) {
    const GcvGreyLevel *level = &a->pyramid.levels[i];
    const gsize row = sizeof (guint16) * level->stride, used = sizeof (guint16) * level->width;
    g_autofree guint8 *first =
        test_download_rows (a->stream, level->values, row, used, level->height);
    g_autofree guint8 *second =
        test_download_rows (b->stream, b->pyramid.levels[i].values, row, used, level->height);

    g_assert_cmpmem (first, used * level->height, second, used * level->height);
  }
  g_assert_cmpmem (&a->camera, sizeof a->camera, &b->camera, sizeof b->camera);
  g_assert_cmpmem (&a->camera, sizeof a->camera, pending, sizeof *pending);
  g_assert_cmpmem (flows[0].vectors, size, flows[1].vectors, size);
  g_free (flows[0].vectors);
  g_free (flows[1].vectors);
}

/* The second misses frame 3, and is offered nothing on frame 7. */
static void
test_sharing (GcvStream *stream)
{
  g_autoptr (GcvMotionEstimator) first = estimator_new (stream), second = estimator_new (stream),
                                 alone = estimator_new (stream);
  g_autoptr (GString) shared = g_string_new (NULL);

  for (gint i = 0; i < 10; i++) {
    const View view = { .x = 0.7 * i * i, i };
    const GcvMotion *offered = show (stream, first, render (view));

    if (i == 3)
      continue;

    const GcvMotion *motion =
        show_as (stream, second, render (view), GCV_FORMAT_RGB, i == 7 ? NULL : offered);
    assert_same (motion, show (stream, alone, render (view)));
    if (motion->flow.vectors == offered->flow.vectors)
      g_string_append_printf (shared, "%d", i);
  }
  g_assert_true (g_str_has_prefix (shared->str, "012"));
  g_assert_true (g_str_has_suffix (shared->str, "69"));
}

static void
test_same_bytes (GcvStream *cpu, GcvStream *cuda)
{
  static const struct
  {
    gint width, height;
    GcvFormat format;
  } shapes[] = { { 1, 1, GCV_FORMAT_GRAY8 }, { 7, 130, GCV_FORMAT_RGB },
    { 333, 201, GCV_FORMAT_I420 }, { 640, 360, GCV_FORMAT_BGRX }, { 1920, 1080, GCV_FORMAT_NV12 },
    { 4102, 70, GCV_FORMAT_P010_10LE } };

  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++) {
    const gint width = shapes[i].width, height = shapes[i].height;
    g_autoptr (GcvMotionEstimator) on_cpu = gcv_motion_estimator_new (cpu, width, height, NULL);
    g_autoptr (GcvMotionEstimator) on_cuda = gcv_motion_estimator_new (cuda, width, height, NULL);

    for (gint frame = 0; frame < 4; frame++) {
      TestImage *image =
          with_object (test_image_new_scene (width, height, 9 * frame, -4 * frame, frame / 3),
              5 * frame, 30, 90, 90);

      test_image_add_noise (image, 2, frame);
      TestImage *copy = g_memdup2 (image, sizeof *image + (gsize) 3 * width * height);
      assert_same (show_as (cpu, on_cpu, image, shapes[i].format, NULL),
          show_as (cuda, on_cuda, copy, shapes[i].format, NULL));
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/motion/known-warps", test_known_warps);
  test_add_for_backends ("/motion/object", test_object);
  test_add_for_backends ("/motion/fixed-captions", test_fixed_captions);
  test_add_for_backends ("/motion/fixed-credits", test_fixed_credits);
  test_add_for_backends ("/motion/person-before-a-wall", test_person_before_a_wall);
  test_add_for_backends ("/motion/light-is-no-cut", test_light_is_no_cut);
  test_add_for_backends ("/motion/cuts", test_cuts);
  test_add_for_backends ("/motion/cuts-between-bars", test_cuts_between_bars);
  test_add_for_backends ("/motion/following-is-no-cut", test_following_is_no_cut);
  test_add_for_backends ("/motion/sharing", test_sharing);
  test_add_comparison ("/motion/same-bytes", test_same_bytes);
  return g_test_run ();
}
