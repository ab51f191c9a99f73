/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeks of a pipeline with a reference stream. No two frames of the test video are the same, so a
 * score of 0 shows that the right ones were paired. */
#include "tests/flip/rig.h"

#include <glib/gstdio.h>

#define FRAMES 60
#define BALL \
  "videotestsrc pattern=ball ! video/x-raw,format=I420,width=64,height=48,framerate=30/1 "
#define LOSSLESS "x264enc pass=quant quantizer=0 speed-preset=ultrafast threads=1 "
#define FILE_SOURCE "filesrc location=%s ! parsebin ! avdec_h264 max-threads=1 ! queue "
#define EXACT (GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE)

static gchar *folder, *mp4, *matroska;

/* The same frames, with key frames in different places. */
static gboolean
require_files (void)
{
  static const gchar *const needed[] = { "x264enc", "avdec_h264", "mp4mux", "matroskamux" };

  for (guint i = 0; i < G_N_ELEMENTS (needed); i++) {
    g_autoptr (GstElementFactory) factory = gst_element_factory_find (needed[i]);

    if (!factory) {
      g_test_skip_printf ("needs the %s element", needed[i]);
      return FALSE;
    }
  }
  if (folder)
    return TRUE;

  folder = g_dir_make_tmp (NULL, NULL);
  mp4 = g_build_filename (folder, "a.mp4", NULL);
  matroska = g_build_filename (folder, "a.mkv", NULL);
  g_autoptr (Rig) rig =
      rig_new (BALL "! identity eos-after=%d ! " RIG_FLIP "! tee name=t t. ! queue ! " LOSSLESS
                    "key-int-max=7 ! mp4mux ! filesink location=%s t. ! queue ! " LOSSLESS
                    "key-int-max=11 ! matroskamux ! filesink location=%s",
          FRAMES + 1, mp4, matroska);
  rig_finish (rig);

  /* All but the first were compared with the frame before. */
  for (guint i = 1; i < FRAMES; i++)
    g_assert_cmpfloat (g_array_index (rig->outcomes, Outcome, i).mean, >, 0);
  return TRUE;
}

static Rig *
new_file_rig (const gchar *main_file, const gchar *side_file, const gchar *pairing)
{
  return rig_new (FILE_SOURCE "! " RIG_FLIP "pairing=%s ! fakesink " FILE_SOURCE "! f.reference",
      main_file, pairing, side_file);
}

static void
seek (Rig *rig, gdouble rate, GstSeekFlags flags, GstClockTime start)
{
  g_assert_true (gst_element_seek (rig->pipeline, rate, GST_FORMAT_TIME, flags, GST_SEEK_TYPE_SET,
      (gint64) start, GST_SEEK_TYPE_SET, FRAMES * GST_SECOND / 30));
}

static void
play_from (Rig *rig, gdouble rate, GstSeekFlags flags, GstClockTime start)
{
  rig_preroll (rig);
  seek (rig, rate, flags, start);
  rig_finish (rig);
}

static void
test_containers (gconstpointer pairing)
{
  if (!require_files ())
    return;

  g_autoptr (Rig) rig = new_file_rig (mp4, matroska, pairing);
  rig_finish (rig);
  rig_assert_all_equal (rig, FRAMES);

  /* By Matroska's clock, frame 29 lasts until just after the second. */
  play_from (rig, 1, EXACT, GST_SECOND);
  rig_assert_all_equal (rig, 30);
  play_from (rig, 1, EXACT, 1520 * GST_MSECOND);
  rig_assert_all_equal (rig, 15);
  play_from (rig, 8, EXACT, 520 * GST_MSECOND);
  rig_assert_all_equal (rig, 45);
  play_from (rig, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT, 1350 * GST_MSECOND);
  rig_assert_all_equal (rig, 20);
}

static void
test_clipped_frame_in_main (gconstpointer pairing)
{
  if (!require_files ())
    return;

  g_autoptr (Rig) rig = new_file_rig (matroska, mp4, pairing);
  play_from (rig, 1, EXACT, 1900 * GST_MSECOND);
  rig_assert_scores (rig, "-===");
}

#define TWO_BALLS BALL "! " RIG_FLIP "pairing=%s ! fakesink " BALL "! queue ! f.reference"

static const gchar *const layouts[][2] = {
  { "two-sources", TWO_BALLS },
  { "tee",
      BALL "! tee name=t ! queue ! " RIG_FLIP "pairing=%s ! fakesink t. ! queue ! f.reference" },
  { "tee-without-queues",
      BALL "! tee name=t ! " RIG_FLIP "pairing=%s ! fakesink t. ! f.reference" },
  { "two-sinks",
      BALL "! " RIG_FLIP "pairing=%s ! tee name=t ! queue ! fakesink t. ! queue ! fakesink " BALL
           "! queue ! f.reference" },
};

static void
assert_no_wrong_pair (Rig *rig)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&rig->lock);

  for (guint i = 0; i < rig->outcomes->len; i++) {
    const Outcome *outcome = &g_array_index (rig->outcomes, Outcome, i);

    g_assert_true (outcome->paired);
    g_assert_cmpuint (outcome->reference_pts, ==, outcome->pts);
  }
}

/* Each seek finds the threads somewhere else. */
static void
test_while_playing (gconstpointer layout)
{
  g_autoptr (GString) line = g_string_new (layout);

  g_string_replace (line, "%s", "time", 0);
  g_autoptr (Rig) rig = rig_new ("%s", line->str);
  for (gint i = 0; i < 40; i++) {
    gst_util_set_object_arg (G_OBJECT (rig->flip), "pairing", i < 20 ? "time" : "order");
    if (i % 20 == 0)
      rig_preroll (rig);
    seek (rig, 1, EXACT, i * 7 % 10 * (100 * GST_MSECOND));
    rig_play (rig);
    rig_await_count (rig, 1 + i % 5);
    assert_no_wrong_pair (rig);
    if (i == 19)
      gst_element_set_state (rig->pipeline, GST_STATE_NULL);
  }
}

static void
test_backwards (void)
{
  g_autoptr (Rig) rig = rig_new (TWO_BALLS, "time");

  play_from (rig, -1, EXACT, GST_SECOND);
  g_assert_cmpuint (rig_count (rig), >=, 30);
  assert_no_wrong_pair (rig);
}

static void
test_loop (void)
{
  g_autoptr (Rig) rig = rig_new (TWO_BALLS, "time");

  rig_preroll (rig);
  seek (rig, 1, EXACT | GST_SEEK_FLAG_SEGMENT, 1500 * GST_MSECOND);
  rig_play (rig);
  gst_message_unref (rig_await_message (rig, GST_MESSAGE_SEGMENT_DONE));
  seek (rig, 1, GST_SEEK_FLAG_ACCURATE, GST_SECOND);
  rig_finish (rig);
  rig_assert_all_equal (rig, 45);
}

/* With @frames of 1 the reference is a still, and has no need to follow. */
static void
test_reference_cannot_seek (gconstpointer frames)
{
  g_autoptr (Rig) rig = rig_new (BALL "! " RIG_FLIP "! fakesink appsrc format=time name=side "
                                      "caps=video/x-raw,format=GRAY8,width=4,height=4 ! videoscale "
                                      "! video/x-raw,width=64,height=48 ! f.reference");

  gst_element_set_state (rig->pipeline, GST_STATE_PAUSED);
  rig_push_range (rig, "side", 0, GPOINTER_TO_INT (frames));
  rig_end (rig, "side");
  rig_play (rig);
  rig_await_count (rig, 2);
  play_from (rig, 1, EXACT, 1900 * GST_MSECOND);
  rig_assert_scores (rig, GPOINTER_TO_INT (frames) == 1 ? "xxx" : "---");
}

static void
test_against (gconstpointer against)
{
  g_autoptr (Rig) rig =
      rig_new (BALL "! " RIG_FLIP "against=%s ! fakesink", (const gchar *) against);
  const gboolean first = g_str_equal (against, "first");

  play_from (rig, 1, EXACT, 1900 * GST_MSECOND);
  rig_assert_scores (rig, first ? "xxx" : "-xx");
  g_assert_cmpuint (
      g_array_index (rig->outcomes, Outcome, 1).reference_pts, ==, first ? 0 : 1900 * GST_MSECOND);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  g_test_add_data_func ("/flip/seeking/containers/time", "time", test_containers);
  g_test_add_data_func ("/flip/seeking/containers/order", "order", test_containers);
  g_test_add_data_func ("/flip/seeking/containers/content", "content", test_containers);
  g_test_add_data_func (
      "/flip/seeking/clipped-frame-in-main/time", "time", test_clipped_frame_in_main);
  g_test_add_data_func (
      "/flip/seeking/clipped-frame-in-main/order", "order", test_clipped_frame_in_main);
  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    g_autofree gchar *path = g_strconcat ("/flip/seeking/while-playing/", layouts[i][0], NULL);

    g_test_add_data_func (path, layouts[i][1], test_while_playing);
  }
  g_test_add_func ("/flip/seeking/backwards", test_backwards);
  g_test_add_func ("/flip/seeking/loop", test_loop);
  g_test_add_data_func ("/flip/seeking/still", GINT_TO_POINTER (1), test_reference_cannot_seek);
  g_test_add_data_func (
      "/flip/seeking/reference-cannot-seek", GINT_TO_POINTER (90), test_reference_cannot_seek);
  g_test_add_data_func ("/flip/seeking/against/previous", "previous", test_against);
  g_test_add_data_func ("/flip/seeking/against/first", "first", test_against);

  const gint status = g_test_run ();
  if (folder) {
    g_remove (mp4);
    g_remove (matroska);
    g_rmdir (folder);
  }
  return status;
}
