/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The crop window's decisions, on made-up attention. */
#include "cuda/saliency/crop/window.h"

#define WIDTH 640
#define HEIGHT 360
#define LENGTH 202.5
#define RATE 30
#define FRAMES 150
/* Half a face's width. */
#define FACE 24

static const GcvWindowParams params = { { WIDTH, HEIGHT }, 9.0 / 16, FALSE, 0.15, 0.5 };

/* Faces at @first and @second, which draw the same attention. */
static GcvProfile
faces_at (gdouble first, gdouble second, gboolean cut)
{
  GcvProfile profile = { .picture = { { 0, 1 }, { 0, 1 } }, .interval = cut ? -1 : 1.0 / RATE };

  for (gint i = 0; i < GCV_PROFILE_BINS; i++) {
    const gdouble x = (i + 0.5) * WIDTH / GCV_PROFILE_BINS;

    profile.attention[0][i] =
        (gfloat) (exp (-pow ((x - first) / 16, 2)) + exp (-pow ((x - second) / 16, 2)));
  }
  return profile;
}

/* Gives the window's middle for a face that follows @path, with a cut at frame @cut. */
static void
follow (const gdouble path[FRAMES], gint cut, gint lookahead, gdouble middles[FRAMES])
{
  GcvCropper cropper = { 0 };
  GcvWindowGoal goals[FRAMES];

  for (gint i = 0; i < FRAMES; i++) {
    const GcvProfile profile = faces_at (path[i], path[i], i == 0 || i == cut);

    goals[i] = gcv_cropper_aim (&cropper, &profile, &params);
  }
  for (gint i = 0; i < FRAMES; i++) {
    middles[i] =
        gcv_cropper_place (&cropper, &goals[i], MIN (lookahead + 1, FRAMES - i)).origin[0] +
        LENGTH / 2;
  }
}

static void
test_holds_still (void)
{
  gdouble path[FRAMES], middles[FRAMES];

  for (gint i = 0; i < FRAMES; i++)
    path[i] = 200 + 14 * sin (i / 7.0);
  for (gint lookahead = 0; lookahead <= 30; lookahead += 30) {
    follow (path, 0, lookahead, middles);
    g_assert_cmpfloat_with_epsilon (middles[0], 200, 4);
    for (gint i = 1; i < FRAMES; i++)
      g_assert_cmpfloat (middles[i], ==, middles[0]);
  }
}

static void
test_moves_in_time (void)
{
  gdouble path[FRAMES], late[FRAMES], early[FRAMES];
  gboolean lost = FALSE, between_pixels = FALSE;

  for (gint i = 0; i < FRAMES; i++)
    path[i] = CLAMP (140 + 9 * (i - 40), 140, 500);
  follow (path, 0, 0, late);
  follow (path, 0, 30, early);
  for (gint i = 2; i < FRAMES; i++) {
    lost |= fabs (late[i] - path[i]) > LENGTH / 2;
    between_pixels |= fmod (early[i] - early[0], 1) != 0;
    g_assert_cmpfloat_with_epsilon (early[i], path[i], LENGTH / 2 - FACE);
    g_assert_cmpfloat (fabs (early[i] - 2 * early[i - 1] + early[i - 2]), <, 1);
    g_assert_cmpfloat (late[i], >=, late[i - 1]);
  }
  g_assert_true (lost && between_pixels);
  g_assert_cmpfloat (early[FRAMES - 1], ==, early[FRAMES - 10]);
  g_assert_cmpfloat_with_epsilon (late[FRAMES - 1], 500, 8);
}

static void
test_jumps_only_at_cuts (void)
{
  gdouble path[FRAMES], middles[FRAMES];

  for (gint i = 0; i < FRAMES; i++)
    path[i] = i < 60 ? 120 : 520;
  follow (path, 60, 30, middles);
  for (gint i = 0; i < FRAMES; i++)
    g_assert_cmpfloat_with_epsilon (middles[i], path[i], 4);

  follow (path, 0, 0, middles);
  for (gint i = 1; i < FRAMES; i++)
    g_assert_cmpfloat_with_epsilon (middles[i], middles[i - 1], WIDTH / 20.0);
  g_assert_cmpfloat_with_epsilon (middles[FRAMES - 1], 520, 4);
}

static void
test_keeps_a_whole_face (void)
{
  for (gint apart = 0; apart < 400; apart += 10) {
    const gdouble first = (WIDTH - apart) / 2.0, second = first + apart;
    const GcvProfile profile = faces_at (first, second, TRUE);
    GcvCropper cropper = { 0 };
    const GcvWindowGoal goal = gcv_cropper_aim (&cropper, &profile, &params);
    const gdouble middle = gcv_cropper_place (&cropper, &goal, 1).origin[0] + LENGTH / 2;
    const gdouble a = fabs (first - middle), b = fabs (second - middle);

    g_assert_cmpfloat (MIN (a, b), <=, LENGTH / 2 - FACE);
    g_assert_cmpfloat (fabs (MAX (a, b) - LENGTH / 2), >=, FACE);
  }
}

static void
test_stays_with_its_subject (void)
{
  const GcvProfile first = faces_at (130, 130, TRUE), rival = faces_at (510, 510, FALSE);
  GcvCropper cropper = { 0 };
  const gfloat start = gcv_cropper_aim (&cropper, &first, &params).middle[0];
  GcvProfile both = rival;

  for (gint frame = 0; frame < 60; frame++) {
    for (gint i = 0; i < GCV_PROFILE_BINS; i++)
      both.attention[0][i] =
          first.attention[0][i] + (frame < 30 ? 1.4f : 2) * rival.attention[0][i];

    const gfloat middle = gcv_cropper_aim (&cropper, &both, &params).middle[0];
    if (frame < 30)
      g_assert_cmpfloat (middle, ==, start);
    else if (frame == 59)
      g_assert_cmpfloat_with_epsilon (middle * WIDTH, 510, 4);
  }
}

/* The rows between bars, after a frame whose rows are lit so much: in @before and @after rows at
 * the edges, and in the rest. */
static gint
see_rows (GcvProfile *profile, gint before, gint after, gint in_bars, gint between)
{
  const gfloat value = 1;
  const GcvAttentionMap map = { &value, { 1, WIDTH, 0, WIDTH }, { 1, HEIGHT, 0, HEIGHT },
    .peak = value, .interval = -1 };
  guint8 lit[WIDTH + HEIGHT];

  memset (lit, between, sizeof lit);
  memset (lit + WIDTH, in_bars, before);
  memset (lit + WIDTH + HEIGHT - after, in_bars, after);
  gcv_profile_update (profile, &map, lit);
  return (gint) lroundf ((profile->picture[1].end - profile->picture[1].begin) * HEIGHT);
}

static void
test_bars (void)
{
  GcvProfile profile = { 0 };

  /* A night sky, and a small thing on black. */
  g_assert_cmpint (see_rows (&profile, 120, 0, 0, 32), ==, HEIGHT);
  g_assert_cmpint (see_rows (&profile, 100, 100, 0, 6), ==, HEIGHT);
  g_assert_cmpint (see_rows (&profile, 46, 46, 0, 32), ==, 266);
  /* They last through a dark scene and a subtitle, and end when the picture fills the frame. */
  g_assert_cmpint (see_rows (&profile, 46, 46, 0, 2), ==, 266);
  g_assert_cmpint (see_rows (&profile, 46, 46, 2, 32), ==, 266);
  g_assert_cmpint (see_rows (&profile, 46, 46, 20, 32), ==, HEIGHT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/reframe/holds-still", test_holds_still);
  g_test_add_func ("/reframe/moves-in-time", test_moves_in_time);
  g_test_add_func ("/reframe/jumps-only-at-cuts", test_jumps_only_at_cuts);
  g_test_add_func ("/reframe/keeps-a-whole-face", test_keeps_a_whole_face);
  g_test_add_func ("/reframe/stays-with-its-subject", test_stays_with_its_subject);
  g_test_add_func ("/reframe/bars", test_bars);
  return g_test_run ();
}
