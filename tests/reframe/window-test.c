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

/* Adds a face at @x that draws @share of the attention. */
static void
add_face (GcvProfile *profile, gdouble x, gdouble share)
{
  const gdouble bin = (gdouble) WIDTH / GCV_PROFILE_BINS, spread = 16;

  for (gint i = 0; i < GCV_PROFILE_BINS; i++) {
    profile->attention[0][i] += (gfloat) (share * bin / (spread * sqrt (G_PI)) *
        exp (-pow (((i + 0.5) * bin - x) / spread, 2)));
  }
}

/* One shot, with no attention yet. */
static GcvProfile *
shot_new (void)
{
  GcvProfile *profiles = g_new (GcvProfile, FRAMES);

  for (gint i = 0; i < FRAMES; i++)
    profiles[i] =
        (GcvProfile){ .picture = { { 0, 1 }, { 0, 1 } }, .interval = i ? 1.0 / RATE : -1 };
  return profiles;
}

static void
find_middles (const GcvProfile *profiles, gint count, gint lookahead, gdouble *middles)
{
  g_autofree GcvScoredFrame *frames = g_new (GcvScoredFrame, count);
  GcvCropper cropper = { 0 };

  for (gint i = 0; i < count; i++)
    frames[i] = gcv_cropper_score (&cropper, &profiles[i], &params);
  for (gint i = 0; i < count; i++) {
    middles[i] =
        gcv_cropper_place (&cropper, &frames[i], MIN (lookahead + 1, count - i)).origin[0] +
        LENGTH / 2;
  }
}

/* Gives the window's middle for a face that follows @path, with a cut at frame @cut. */
static void
follow (const gdouble path[FRAMES], gint cut, gint lookahead, gdouble middles[FRAMES])
{
  g_autofree GcvProfile *profiles = shot_new ();

  profiles[cut].interval = -1;
  for (gint i = 0; i < FRAMES; i++)
    add_face (&profiles[i], path[i], 1);
  find_middles (profiles, FRAMES, lookahead, middles);
}

/* For faces at 130 and 510, of which the second draws @shares of the attention. */
static void
choose_face (const gdouble shares[FRAMES], gint lookahead, gdouble middles[FRAMES])
{
  g_autofree GcvProfile *profiles = shot_new ();

  for (gint i = 0; i < FRAMES; i++) {
    add_face (&profiles[i], 130, 1 - shares[i]);
    add_face (&profiles[i], 510, shares[i]);
  }
  find_middles (profiles, FRAMES, lookahead, middles);
}

static void
assert_rests_at (const gdouble *middles, gint count, gdouble x)
{
  g_assert_cmpfloat_with_epsilon (middles[0], x, 4);
  for (gint i = 1; i < count; i++)
    g_assert_cmpfloat (middles[i], ==, middles[0]);
}

static void
test_holds_still (void)
{
  gdouble path[FRAMES], middles[FRAMES];

  for (gint i = 0; i < FRAMES; i++)
    path[i] = 200 + 14 * sin (i / 7.0);
  for (gint lookahead = 0; lookahead <= 30; lookahead += 30) {
    follow (path, 0, lookahead, middles);
    assert_rests_at (middles, FRAMES, 200);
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
    g_autofree GcvProfile *profile = shot_new ();
    gdouble middle;

    add_face (profile, first, 0.5);
    add_face (profile, second, 0.5);
    find_middles (profile, 1, 0, &middle);

    const gdouble a = fabs (first - middle), b = fabs (second - middle);
    g_assert_cmpfloat (MIN (a, b), <=, LENGTH / 2 - FACE);
    g_assert_cmpfloat (fabs (MAX (a, b) - LENGTH / 2), >=, FACE);
  }
}

static void
test_holds_the_most_attention (void)
{
  g_autofree GcvProfile *profile = shot_new ();
  gdouble middle;

  add_face (profile, 130, 0.4);
  add_face (profile, 440, 0.3);
  add_face (profile, 520, 0.3);
  find_middles (profile, 1, 0, &middle);
  g_assert_cmpfloat_with_epsilon (middle, 480, 4);
}

static void
test_stays_with_its_subject (void)
{
  gdouble turns[FRAMES], glance[FRAMES], middles[FRAMES];

  for (gint i = 0; i < FRAMES; i++) {
    turns[i] = 0.5 - 0.1 * cos (i / 7.0);
    glance[i] = i >= 60 && i < 70 ? 1 : 0.3;
  }
  for (gint lookahead = 0; lookahead <= 30; lookahead += 30) {
    choose_face (turns, lookahead, middles);
    assert_rests_at (middles, FRAMES, middles[0] < WIDTH / 2.0 ? 130 : 510);
    choose_face (glance, lookahead, middles);
    assert_rests_at (middles, FRAMES, 130);
  }
}

static void
test_changes_for_a_lasting_lead (void)
{
  gdouble shares[FRAMES], middles[FRAMES];

  for (gint i = 0; i < FRAMES; i++)
    shares[i] = i < 3 ? 0.3 : 0.65;
  choose_face (shares, 0, middles);
  assert_rests_at (middles, 15, 130);
  g_assert_cmpfloat_with_epsilon (middles[FRAMES - 1], 510, 4);

  /* Seen in time, that face has the whole shot, even if it is longer than a plan. */
  for (gint lookahead = 30; lookahead <= FRAMES; lookahead += FRAMES - 30) {
    choose_face (shares, lookahead, middles);
    assert_rests_at (middles, FRAMES, 510);
  }
}

static void
test_waits_without_attention (void)
{
  g_autofree GcvProfile *profiles = shot_new ();
  gdouble middles[FRAMES];

  find_middles (profiles, FRAMES, 30, middles);
  assert_rests_at (middles, FRAMES, WIDTH / 2.0);
  add_face (profiles, 200, 1);
  find_middles (profiles, FRAMES, 0, middles);
  assert_rests_at (middles, FRAMES, 200);
  find_middles (profiles, FRAMES, 30, middles);
  assert_rests_at (middles, FRAMES, 200);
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
  g_test_add_func ("/reframe/holds-the-most-attention", test_holds_the_most_attention);
  g_test_add_func ("/reframe/changes-for-a-lasting-lead", test_changes_for_a_lasting_lead);
  g_test_add_func ("/reframe/waits-without-attention", test_waits_without_attention);
  g_test_add_func ("/reframe/bars", test_bars);
  return g_test_run ();
}
