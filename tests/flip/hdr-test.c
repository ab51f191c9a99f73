/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HDR-FLIP on generated pictures: transfer functions, exposures and extreme light. */
#include "cuda/flip/flip.h"
#include "cuda/flip/hdr.h"
#include "cuda/flip/stages.h"
#include "tests/flip/support.h"

#define WIDTH 117
#define HEIGHT 27
#define PIXELS (WIDTH * HEIGHT)
#define PIXEL_TOLERANCE 5e-4
/* The input that the ACES curve takes to 0.85. */
#define ACES_TARGET 2.118872

/* From left to right it grows a thousand times brighter. */
static gfloat *
new_light (guint32 seed)
{
  g_autoptr (TestImage) image = test_image_new_scene (WIDTH, HEIGHT, 0, 0, 1);
  gfloat *light = g_new (gfloat, 3 * PIXELS);

  test_image_add_noise (image, 8, seed);
  for (gint i = 0; i < 3 * PIXELS; i++) {
    const gdouble value = gcv_srgb_decode (image->rgb[i % PIXELS * 3 + i / PIXELS] / 255.0);

    light[i] = (gfloat) (value * exp2 (10.0 * (i % WIDTH) / WIDTH - 4));
  }
  return light;
}

static GcvFlipResult
compare_scenes (GcvStream *stream, const GcvFlipParams *params)
{
  g_autofree gfloat *reference = new_light (1);
  g_autofree gfloat *test = new_light (2);

  return flip_compare_light (stream, params, WIDTH, HEIGHT, reference, test);
}

/* One pixel of full-range 16-bit R'G'B', as light in candela per square metre. */
static GcvRgb
linearise (GcvStream *stream, GcvTransfer transfer, gboolean bt2020, GcvRgb coded)
{
  const GcvColorimetry colorimetry = { .transfer = transfer,
    .primaries = bt2020 ? GCV_PRIMARIES_BT2020 : (GcvPrimaries){ .white = { 0, 0 } } };
  const guint16 pixel[4] = { 0, GUINT16_TO_LE (lround (65535 * coded.r)),
    GUINT16_TO_LE (lround (65535 * coded.g)), GUINT16_TO_LE (lround (65535 * coded.b)) };
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autofree GcvFlipCurves *curves = g_new (GcvFlipCurves, 1);
  guint8 *plane = gcv_arena_upload (arena, pixel, sizeof pixel);
  gfloat *light = gcv_arena_pinned (arena, gfloat, 3);
  GcvFrame frame;

  gcv_flip_curves_init (curves);
  gcv_frame_init (&frame, GCV_FORMAT_ARGB64, 1, 1, &plane, (gint[]){ 8 }, &colorimetry);
  GCV_STAGES (stream, gcv_flip_stages)
      ->linearise (stream, gcv_arena_upload (arena, curves, sizeof *curves), &frame, light);
  g_assert_true (gcv_stream_wait (stream, NULL));
  return (GcvRgb){ 203 * light[0], 203 * light[1], 203 * light[2] };
}

/* The levels of BT.2408, and the matrix of BT.2087. */
static void
test_transfer_functions (GcvStream *stream)
{
  static const struct
  {
    GcvTransfer transfer;
    gfloat signal, light;
  } greys[] = { { GCV_TRANSFER_PQ, 0, 0 }, { GCV_TRANSFER_PQ, 0.50808f, 100 },
    { GCV_TRANSFER_PQ, 0.75183f, 1000 }, { GCV_TRANSFER_PQ, 1, 10000 }, { GCV_TRANSFER_HLG, 0, 0 },
    { GCV_TRANSFER_HLG, 0.75f, 203 }, { GCV_TRANSFER_HLG, 1, 1000 }, { GCV_TRANSFER_SDR, 1, 203 } };

  for (guint i = 0; i < G_N_ELEMENTS (greys); i++) {
    const gfloat signal = greys[i].signal;
    const GcvRgb light =
        linearise (stream, greys[i].transfer, TRUE, (GcvRgb){ signal, signal, signal });

    g_assert_cmpfloat (fabsf (light.g - greys[i].light), <=, 1e-3 * greys[i].light);
  }

  const GcvRgb red = linearise (stream, GCV_TRANSFER_PQ, TRUE, (GcvRgb){ 1, 0, 0 });
  g_assert_cmpfloat_with_epsilon (0.6274 * red.r + 0.3293 * red.g + 0.0433 * red.b, 10000, 2);
  g_assert_cmpfloat_with_epsilon (0.0691 * red.r + 0.9195 * red.g + 0.0114 * red.b, 0, 2);
  g_assert_cmpfloat (linearise (stream, GCV_TRANSFER_PQ, FALSE, (GcvRgb){ 1, 0, 0 }).g, ==, 0);
}

static void
test_backends_agree (GcvStream *cpu, GcvStream *cuda)
{
  for (GcvFlipToneMapper mapper = 0; mapper <= GCV_FLIP_TONE_MAPPER_REINHARD; mapper++) {
    GcvFlipParams params = GCV_FLIP_PARAMS_INIT;

    params.tone_mapper = mapper;
    params.ppd = 30 + 30 * mapper;
    g_auto (GcvFlipResult) expected = compare_scenes (cpu, &params);
    g_auto (GcvFlipResult) result = compare_scenes (cuda, &params);

    g_assert_cmpfloat_with_epsilon (result.exposures.start, expected.exposures.start, 1e-6);
    g_assert_cmpfloat_with_epsilon (result.exposures.stop, expected.exposures.stop, 1e-6);
    g_assert_cmpint (result.exposures.count, ==, expected.exposures.count);
    flip_assert_map_near (result.map, flip_read (expected.map), PIXEL_TOLERANCE);
  }
}

/* Greys 1 to PIXELS, shuffled. */
static void
test_automatic_exposures (GcvStream *stream)
{
  const gint median = PIXELS / 2 + 1;
  g_autofree gfloat *light = g_new (gfloat, 3 * PIXELS);

  for (gint i = 0; i < 3 * PIXELS; i++)
    light[i] = (gfloat) (i * 7 % PIXELS + 1);

  g_auto (GcvFlipResult) result = flip_compare_light (stream, NULL, WIDTH, HEIGHT, light, light);
  g_assert_cmpfloat_with_epsilon (result.exposures.start, log2 (ACES_TARGET / PIXELS), 1e-5);
  g_assert_cmpfloat_with_epsilon (result.exposures.stop, log2 (ACES_TARGET / median), 1e-5);
  g_assert_cmpint (result.exposures.count, ==, 2);
  g_assert_cmpfloat (result.max, ==, 0);
}

static void
test_fixed_exposures (GcvStream *stream)
{
  GcvFlipParams params = { .ppd = 40, .exposures = { -3, 1, 3 } };
  g_auto (GcvFlipResult) all = compare_scenes (stream, &params);
  gfloat highest[PIXELS] = { 0 };

  for (gint stops = -3; stops <= 1; stops += 2) {
    params.exposures = (GcvFlipExposures){ (gfloat) stops, (gfloat) stops, 1 };
    g_auto (GcvFlipResult) one = compare_scenes (stream, &params);
    const gfloat *map = flip_read (one.map);

    g_assert_cmpfloat (one.mean, <, all.mean);
    for (gint i = 0; i < PIXELS; i++)
      highest[i] = MAX (highest[i], map[i]);
  }
  flip_assert_map_near (all.map, highest, 0);

  params.auto_exposure = GCV_FLIP_AUTO_STOP;
  params.exposures = (GcvFlipExposures){ 20, 0, 0 };
  g_auto (GcvFlipResult) crossed = compare_scenes (stream, &params);
  g_assert_cmpfloat (crossed.exposures.start, ==, 20);
  g_assert_cmpfloat (crossed.exposures.stop, ==, 20);
}

static void
test_extreme_light (GcvStream *stream)
{
  static const gfloat spots[] = { 0, 1, -1, NAN, INFINITY, FLT_MAX };
  gfloat reference[3 * 64] = { 0 }, test[3 * 64];

  for (guint i = 0; i < G_N_ELEMENTS (test); i++)
    test[i] = 0.01f;
  for (guint i = 0; i < G_N_ELEMENTS (spots); i++) {
    reference[64 + 27] = spots[i];
    g_auto (GcvFlipResult) result = flip_compare_light (stream, NULL, 8, 8, reference, test);

    g_assert_cmpfloat_with_epsilon (result.exposures.stop, log2 (ACES_TARGET / FLT_EPSILON), 1e-4);
    g_assert_cmpint (result.exposures.count, <=, GCV_FLIP_MAX_EXPOSURES);
    g_assert_cmpfloat (result.min, >, 0.5);
    g_assert_cmpfloat (result.max, <=, 1);
  }
}

/* One reference that is kept, against frames that change between HDR and LDR. */
static void
test_kept_reference (GcvStream *stream)
{
  static const GcvTransfer transfers[] = { GCV_TRANSFER_PQ, GCV_TRANSFER_HLG, GCV_TRANSFER_SDR,
    GCV_TRANSFER_SDR, GCV_TRANSFER_PQ };
  g_autoptr (TestImage) image = test_image_new_scene (40, 20, 0, 0, 1);
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvFlip) keeping = flip_new (stream, 40, 20, NULL);
  const GcvFrame reference = test_image_to_frame (image, GCV_FORMAT_P010_10LE, arena);

  for (guint i = 0; i < G_N_ELEMENTS (transfers); i++) {
    g_autoptr (GcvFlip) fresh = flip_new (stream, 40, 20, NULL);
    GcvFrame test = reference;

    test.transfer = transfers[i];
    g_auto (GcvFlipResult) expected = flip_compare_frames (fresh, &reference, 0, &test);
    g_auto (GcvFlipResult) result = flip_compare_frames (keeping, &reference, 1, &test);
    g_assert_cmpint (result.exposures.count > 0, ==, transfers[i] != GCV_TRANSFER_SDR);
    g_assert_cmpint (result.mean > 0, ==, transfers[i] != GCV_TRANSFER_SDR);
    flip_assert_same_bytes (&result, &expected);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_comparison ("/flip/hdr/backends-agree", test_backends_agree);
  test_add_for_backends ("/flip/hdr/transfer-functions", test_transfer_functions);
  test_add_for_backends ("/flip/hdr/automatic-exposures", test_automatic_exposures);
  test_add_for_backends ("/flip/hdr/fixed-exposures", test_fixed_exposures);
  test_add_for_backends ("/flip/hdr/extreme-light", test_extreme_light);
  test_add_for_backends ("/flip/hdr/kept-reference", test_kept_reference);
  return g_test_run ();
}
