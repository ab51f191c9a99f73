/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/draw/draw.h"
#include "cuda/image/pixel.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

#define WIDTH 101
#define HEIGHT 75
#define GREY 100
#define ORANGE 0xffe07820

/* Draws on a grey frame, and returns the picture as the CPU reads it. */
static TestImage *
draw (GcvStream *stream, GcvFormat format, const GcvLayer *layers, guint count)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvPainter) painter = gcv_painter_new (stream);
  TestImage *image = test_image_new (WIDTH, HEIGHT);
  g_autoptr (GError) error = NULL;

  memset (image->rgb, GREY, (gsize) 3 * WIDTH * HEIGHT);
  /* The first frame would show in the second if the painter kept anything of it. */
  const GcvFrame first = test_image_to_frame (image, format, arena);
  const gfloat diagonal[] = { 0, 0, WIDTH, HEIGHT };
  g_autoptr (GcvArray) line = gcv_array_new_from_host (stream, GCV_TYPE_F32, 1, 4, diagonal, NULL);
  const GcvLayer earlier = { GCV_LAYER_SEGMENTS, line, NULL, ORANGE, 1, 0, .width = WIDTH,
    .height = HEIGHT };
  if (gcv_painter_submit (painter, &first, &earlier, 1, NULL, &error))
    gcv_painter_collect (painter, &error);

  const GcvFrame second = test_image_to_frame (image, format, arena);
  if (gcv_painter_submit (painter, &second, layers, count, NULL, &error))
    gcv_painter_collect (painter, &error);
  g_assert_no_error (error);

  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func (g_free);
  GcvFrame host = second;
  for (GcvComponent *component = host.components; component < host.components + 3; component++) {
    const gsize row_size =
        gcv_component_at (component, WIDTH - 1, 0) - component->data + gcv_frame_word_size (&host);

    component->data = test_download_rows (stream, component->data, component->stride, row_size,
        ((HEIGHT - 1) >> component->shift_y) + 1);
    component->stride = (gint) row_size;
    g_ptr_array_add (copies, component->data);
  }
  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    const GcvRgb rgb = gcv_frame_rgb (&host, i % WIDTH, i / WIDTH);
    guint8 *pixel = test_image_pixel (image, i % WIDTH, i / WIDTH);

    pixel[0] = (guint8) lroundf (rgb.r);
    pixel[1] = (guint8) lroundf (rgb.g);
    pixel[2] = (guint8) lroundf (rgb.b);
  }
  return image;
}

static gboolean
has_colour (const TestImage *image, gint x, gint y, guint32 colour, gint tolerance)
{
  const guint8 *pixel = test_image_pixel (image, x, y);

  for (gint c = 0; c < 3; c++) {
    if (ABS (pixel[c] - (gint) (colour >> (16 - 8 * c) & 0xff)) > tolerance)
      return FALSE;
  }
  return TRUE;
}

static GcvLayer
shapes (GcvStream *stream, GcvLayerKind kind, const gfloat *rows, gint count, gfloat line_width)
{
  return (GcvLayer){ kind, gcv_array_new_from_host (stream, GCV_TYPE_F32, count, 4, rows, NULL),
    NULL, ORANGE, line_width, 0, .width = WIDTH, .height = HEIGHT };
}

static GcvArray *
new_halves (GcvStream *stream, gint width, gint height)
{
  g_autofree gint32 *labels = g_new (gint32, (gsize) width * height);

  for (gint i = 0; i < width * height; i++)
    labels[i] = i % width >= width / 2;
  return gcv_array_new_from_host (stream, GCV_TYPE_I32, height, width, labels, NULL);
}

static void
test_colour_in_every_format (GcvStream *stream)
{
  const gfloat edge[] = { WIDTH - 1, -10, WIDTH - 1, HEIGHT + 10 };
  GcvLayer layer = shapes (stream, GCV_LAYER_SEGMENTS, edge, 1, 12);

  for (GcvFormat format = 0; format < GCV_FORMAT_COUNT; format++) {
    g_autoptr (TestImage) image = draw (stream, format, &layer, 1);
    const gboolean grey = format >= GCV_FORMAT_GRAY8 && format <= GCV_FORMAT_GRAY16_LE;
    /* Half a step of five bits. */
    const gint coarse = format == GCV_FORMAT_RGB16 ? 4 : 0;

    g_test_message ("%s", gcv_format_get_name (format));
    g_assert_true (has_colour (image, WIDTH - 1, HEIGHT - 1, grey ? 0x8d8d8d : ORANGE, 2 + coarse));
    g_assert_true (has_colour (image, WIDTH - 4, 0, grey ? 0x8d8d8d : ORANGE, 2 + coarse));
    g_assert_true (has_colour (image, WIDTH / 2, HEIGHT / 2, GREY * 0x010101, 3 + coarse));
  }
  gcv_array_unref (layer.values);
}

static void
test_keypoint (GcvStream *stream)
{
  const gfloat keypoint[] = { 50, 40, 60, 90 };
  GcvLayer layer = shapes (stream, GCV_LAYER_KEYPOINTS, keypoint, 1, 2);
  g_autoptr (TestImage) image = draw (stream, GCV_FORMAT_RGB, &layer, 1);

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    const gint dx = i % WIDTH - 50, dy = i / WIDTH - 40;
    const gdouble to_spoke = hypot (dx, dy - CLAMP (dy, 0, 30));
    const gdouble distance = MIN (fabs (hypot (dx, dy) - 30), to_spoke);

    if (distance < 0.49)
      g_assert_true (has_colour (image, i % WIDTH, i / WIDTH, ORANGE, 0));
    if (distance > 2.5)
      g_assert_true (has_colour (image, i % WIDTH, i / WIDTH, GREY * 0x010101, 0));
  }
  gcv_array_unref (layer.values);
}

static void
test_wild_shapes (GcvStream *stream)
{
  const gfloat rows[] = { NAN, 1, 2, 3, 1e30f, 0, 5, 5, -1e6f, -1e6f, 1e5f, INFINITY, -500, -500, 9,
    -9 };

  for (GcvLayerKind kind = GCV_LAYER_KEYPOINTS; kind <= GCV_LAYER_BOXES; kind++) {
    GcvLayer layer = shapes (stream, kind, rows, 4, 1);
    g_autoptr (TestImage) image = draw (stream, GCV_FORMAT_RGB, &layer, 1);

    for (gint i = 0; i < WIDTH * HEIGHT; i++)
      g_assert_true (has_colour (image, i % WIDTH, i / WIDTH, GREY * 0x010101, 0));
    gcv_array_unref (layer.values);
  }
}

/* The labels are half the frame's size, and the layers come in the wrong order. */
static void
test_fills_below_lines (GcvStream *stream)
{
  const gfloat regions[] = { 0, 0, 0, 10, 20, 30, 0, 0, 0, 200, 210, 220 };
  const gfloat box[] = { 10, 10, 21, 11 };
  g_autoptr (GcvArray) labels = new_halves (stream, 50, 37);
  g_autoptr (GcvArray) table = gcv_array_new_from_host (stream, GCV_TYPE_F32, 2, 6, regions, NULL);
  GcvLayer layers[] = { shapes (stream, GCV_LAYER_BOXES, box, 1, 1),
    { GCV_LAYER_BORDERS, labels, NULL, 0xff0000ff, 1, 0, .width = 50, .height = 37 },
    { GCV_LAYER_REGION_COLOURS, labels, table, 0xff000000, 0, 0, .width = 50, .height = 37 } };
  g_autoptr (TestImage) image = draw (stream, GCV_FORMAT_BGRX, layers, 3);

  g_assert_true (has_colour (image, 48, 60, 0x0a141e, 0));
  g_assert_true (has_colour (image, 49, 60, 0x0000ff, 0));
  g_assert_true (has_colour (image, 50, 60, 0xc8d2dc, 0));
  g_assert_true (has_colour (image, 30, 20, ORANGE, 0));
  g_assert_true (has_colour (image, 20, 15, 0x0a141e, 0));
  gcv_array_unref (layers[0].values);
}

static void
test_maps (GcvStream *stream)
{
  const gfloat ends[] = { 0, 0.5f };
  const guint8 veil[] = { 200, 200, 200, 0, 200, 200, 200, 255 };
  g_autoptr (GcvArray) map = gcv_array_new_from_host (stream, GCV_TYPE_F32, 1, 2, ends, NULL);
  g_autoptr (GcvArray) picture = gcv_array_new_from_host (stream, GCV_TYPE_U8, 1, 8, veil, NULL);
  const struct
  {
    GcvLayer layer;
    guint32 left, middle, right;
  } cases[] = {
    { { GCV_LAYER_HEAT_MAP, map, NULL, 0xff000000, 0, 2, .width = WIDTH, .height = HEIGHT },
        0x000004, 0xb73779, 0xfcfdbf },
    { { GCV_LAYER_GREY_MAP, map, NULL, 0x80000000, 0, 2, .width = WIDTH, .height = HEIGHT },
        0x323232, 0x727272, 0xb2b2b2 },
    { { GCV_LAYER_PICTURE, picture, NULL, 0xff000000, 0, 0, .width = WIDTH, .height = HEIGHT },
        0x646464, 0x969696, 0xc8c8c8 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestImage) image = draw (stream, GCV_FORMAT_RGBA, &cases[i].layer, 1);

    g_assert_true (has_colour (image, 0, 9, cases[i].left, 0));
    g_assert_true (has_colour (image, WIDTH / 2, 9, cases[i].middle, 2));
    g_assert_true (has_colour (image, WIDTH - 1, 9, cases[i].right, 0));
  }
}

/* More fills than one pass takes, and lines that cross. The arrays are the CPU's in both runs. */
static void
test_back_ends_agree (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GcvArray) labels = new_halves (cpu, WIDTH, HEIGHT);
  gfloat rows[4 * 40];
  GcvLayer layers[8];

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    rows[i] = (gfloat) g_rand_double_range (random, -10, 110);
  layers[0] = shapes (cpu, GCV_LAYER_SEGMENTS, rows, 40, 1.5f);
  for (gint i = 1; i < 8; i++)
    layers[i] = (GcvLayer){ GCV_LAYER_BORDERS, labels, NULL, 0x40102030u * i, (gfloat) i, 0,
      .width = WIDTH, .height = HEIGHT };

  for (GcvFormat format = 0; format < GCV_FORMAT_COUNT; format++) {
    for (guint count = 1; count <= 8; count *= 2) {
      g_autoptr (TestImage) expected = draw (cpu, format, layers, count);
      g_autoptr (TestImage) actual = draw (cuda, format, layers, count);

      g_assert_cmpmem (actual->rgb, 3 * WIDTH * HEIGHT, expected->rgb, 3 * WIDTH * HEIGHT);
    }
  }
  gcv_array_unref (layers[0].values);
}

static void
test_masks_agree (GcvStream *cpu, GcvStream *cuda)
{
  const gint64 numbers[] = { 7, G_MAXINT64 };
  const guint8 cells[] = { 0, 1, 1, 0, 2, 64 };
  g_autoptr (GcvArray) labels = new_halves (cpu, WIDTH, HEIGHT);
  g_autoptr (GcvArray) ids = gcv_array_new_from_host (cpu, GCV_TYPE_I64, 2, 0, numbers, NULL);
  g_autoptr (GcvArray) mask = gcv_array_new_from_host (cpu, GCV_TYPE_U8, 2, 3, cells, NULL);
  const GcvLayer layers[] = {
    { GCV_LAYER_OBJECTS, mask, .colour = 0x60000000, .width = WIDTH, .height = HEIGHT },
    { GCV_LAYER_ID_COLOURS, labels, ids, 0xff000000, .width = WIDTH, .height = HEIGHT },
    { GCV_LAYER_ALPHA_MATTE, mask, .width = WIDTH, .height = HEIGHT },
  };

  for (GcvFormat format = 0; format < GCV_FORMAT_COUNT; format++) {
    for (guint count = 2; count <= 3; count++) {
      g_autoptr (TestImage) expected = draw (cpu, format, layers, count);
      g_autoptr (TestImage) actual = draw (cuda, format, layers, count);

      g_assert_cmpmem (actual->rgb, 3 * WIDTH * HEIGHT, expected->rgb, 3 * WIDTH * HEIGHT);
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/painter/colour-in-every-format", test_colour_in_every_format);
  test_add_for_backends ("/painter/keypoint", test_keypoint);
  test_add_for_backends ("/painter/wild-shapes", test_wild_shapes);
  test_add_for_backends ("/painter/fills-below-lines", test_fills_below_lines);
  test_add_for_backends ("/painter/maps", test_maps);
  test_add_comparison ("/painter/back-ends-agree", test_back_ends_agree);
  test_add_comparison ("/painter/masks-agree", test_masks_agree);
  return g_test_run ();
}
