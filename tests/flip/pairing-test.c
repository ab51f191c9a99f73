/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference pad: which frames pair, and what happens when a stream ends, stalls or is flushed,
 * when both come from a tee, and when the pad comes and goes. */
#include "tests/flip/rig.h"

#define TWO_SOURCES(properties) \
  RIG_SOURCE "main ! " RIG_FLIP properties " ! fakesink " RIG_SOURCE "side ! f.reference"
#define BALL "videotestsrc pattern=ball "
#define SMALL " ! video/x-raw,format=GRAY8,width=64,height=48,framerate=30/1 "
/* Long enough for a thread that is not held up to have moved on. */
#define SETTLE_US (150 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  const gchar *name, *properties;
  /* Timestamps in milliseconds, or ? for none, and the duration of each frame (0 for none). */
  const gchar *main;
  gdouble main_duration;
  const gchar *side;
  gdouble side_duration;
  /* For each main frame, the index of its paired frame or -. */
  const gchar *pairs;
} Rule;

static const Rule rules[] = {
  { "same-times", "", "0 40 80 120", 40, "0 40 80 120", 40, "0123" },
  { "rounded", "", "0 33.33 66.67 100 133.33", 33.33, "0 33 67 100 133", 33.33, "01234" },
  { "rounded-without-durations", "", "0 33.33 66.67 100", 0, "0 33 67", 0, "012-" },
  { "reference-lacks-a-frame", "", "0 33.33 66.67 100", 33.33, "0 33 100", 33.33, "01-2" },
  { "main-lacks-frames", "", "0 240 280", 40, "0 40 80 120 160 200 240 280", 40, "067" },
  { "reference-starts-late", "", "0 40 80 120", 40, "80 120", 40, "--01" },
  { "reference-ends-first", "", "0 40 80 120", 40, "0 40", 40, "01--" },
  { "main-ends-first", "", "0 40", 40, "0 40 80 120 160 200 240 280", 40, "01" },
  { "reference-is-empty", "", "0 40", 40, "", 40, "--" },
  { "slower-reference", "", "0 20 40 60 80", 20, "0 40 80", 40, "0-1-2" },
  { "faster-reference", "", "0 40 80", 40, "0 20 40 60 80", 20, "024" },
  { "nearest", "", "25 65", 40, "0 40 80", 40, "12" },
  { "repeated-times", "", "0 100.3 100.3 100.3 133", 40, "0 100 100 100 133", 40, "01234" },
  { "repeated-in-main", "", "0 40 40 80", 40, "0 40 80", 40, "01-2" },
  { "uneven-times", "", "0 50 80", 40, "0 40 50 80", 40, "023" },
  { "narrow-tolerance", "pairing-tolerance=1000000", "0 41 82", 40, "0 40 80", 40, "01-" },
  { "wide-tolerance", "pairing-tolerance=60000000", "0 40 80 120 160 200", 40, "0 100", 100,
      "00111-" },
  { "offset", "pairing-offset=80000000", "0 40 80 120", 40, "0 40 80", 40, "--01" },
  { "negative-offset", "pairing-offset=-80000000", "0 40 80", 40, "0 40 80 120", 40, "23-" },
  { "order", "pairing=order", "0 40 80 120", 40, "500 510 900", 10, "012-" },
  { "untimed-reference", "", "0 40 80", 40, "? ? ?", 0, "012" },
  { "untimed-main", "", "? ? ?", 0, "0 40 80", 40, "012" },
  { "still", "", "0 40 80 5000", 40, "0", 40, "0000" },
  { "late-still", "", "0 40 80", 40, "900", 40, "000" },
  { "untimed-still", "", "0 40 80", 40, "?", 0, "000" },
  { "still-by-order", "pairing=order", "0 40 80", 40, "0", 40, "000" },
};

static GstClockTime
parse_time (const gchar *text)
{
  return *text == '?' ? GST_CLOCK_TIME_NONE
                      : (GstClockTime) (g_ascii_strtod (text, NULL) * GST_MSECOND);
}

/* A main frame has the level of the paired frame that it should get. */
static void
push_stream (Rig *rig, const gchar *name, GStrv times, gdouble duration, const gchar *levels)
{
  for (gint i = 0; times[i]; i++) {
    rig_push (rig, name, levels[i], parse_time (times[i]),
        duration > 0 ? (GstClockTime) (duration * GST_MSECOND) : GST_CLOCK_TIME_NONE);
  }
  rig_end (rig, name);
}

static void
test_rule (gconstpointer data)
{
  const Rule *rule = data;
  g_autoptr (Rig) rig = rig_new (TWO_SOURCES ("%s"), rule->properties);
  g_auto (GStrv) main_times = g_strsplit (rule->main, " ", -1);
  g_auto (GStrv) side_times = g_strsplit (rule->side, " ", -1);
  g_autofree gchar *scores = g_strcanon (g_strdup (rule->pairs), "-", '=');
  guint64 unpaired = 0, counted;

  rig_play (rig);
  push_stream (rig, "main", main_times, rule->main_duration, rule->pairs);
  push_stream (rig, "side", side_times, rule->side_duration, "0123456789");
  rig_finish (rig);

  rig_assert_scores (rig, scores);
  for (guint i = 0; i < rig->outcomes->len; i++) {
    const Outcome *outcome = &g_array_index (rig->outcomes, Outcome, i);

    unpaired += !outcome->paired;
    if (outcome->paired && rule->side[0] != '?')
      g_assert_cmpuint (outcome->reference_pts, ==, parse_time (side_times[rule->pairs[i] - '0']));
  }
  g_assert_true (gst_structure_get_uint64 (rig->summary, "unpaired", &counted));
  g_assert_cmpuint (counted, ==, unpaired);
}

static void
end_both (Rig *rig)
{
  rig_end (rig, "main");
  rig_end (rig, "side");
  rig_finish (rig);
}

/* Five frames of the main stream, and the third waits for its paired frame. */
static Rig *
new_waiting_rig (const gchar *properties)
{
  Rig *rig = rig_new (TWO_SOURCES ("%s"), properties);

  rig_play (rig);
  rig_push_range (rig, "main", 0, 5);
  rig_push_range (rig, "side", 0, 2);
  rig_await_count (rig, 2);
  g_usleep (SETTLE_US);
  g_assert_cmpuint (rig_count (rig), ==, 2);
  return rig;
}

static void
test_stalled_reference (void)
{
  g_autoptr (Rig) rig = new_waiting_rig ("pairing-timeout=1000");

  rig_push_range (rig, "side", 2, 5);
  end_both (rig);
  rig_assert_all_equal (rig, 5);
}

/* A reference with a source of its own is held up, and not gathered in memory. */
static void
test_stalled_main (void)
{
  g_autoptr (Rig) rig = rig_new (TWO_SOURCES (""));
  guint64 waiting;

  rig_play (rig);
  rig_push_range (rig, "side", 0, 20);
  g_usleep (SETTLE_US);
  g_object_get (rig_get (rig, "side"), "current-level-buffers", &waiting, NULL);
  g_assert_cmpuint (waiting, >=, 16);
  rig_push_range (rig, "main", 0, 20);
  end_both (rig);
  rig_assert_all_equal (rig, 20);
}

static void
test_live_timeout (gconstpointer pairing)
{
  g_autoptr (Rig) rig =
      rig_new (TWO_SOURCES ("pairing=%s pairing-timeout=1000000"), (const gchar *) pairing);

  g_object_set (rig_get (rig, "main"), "is-live", TRUE, NULL);
  rig_play (rig);
  rig_push_range (rig, "main", 0, 3);
  rig_await_count (rig, 3);

  /* The paired frames that come too late must not go to later frames. */
  g_object_set (rig->flip, "pairing-timeout", 60 * GST_SECOND, NULL);
  rig_push_range (rig, "side", 0, 6);
  rig_push_range (rig, "main", 3, 6);
  end_both (rig);
  rig_assert_scores (rig, "---===");
}

static void
test_latency (void)
{
  g_autoptr (Rig) rig = rig_new (TWO_SOURCES ("pairing-timeout=7000 pairing-offset=-200"));
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime least;
  gboolean live;

  g_object_set (rig_get (rig, "side"), "is-live", TRUE, "min-latency", (gint64) 50000,
      "max-latency", (gint64) -1, NULL);
  rig_play (rig);
  g_assert_true (gst_pad_query (rig_get_pad (rig, "f", "src"), query));
  gst_query_parse_latency (query, &live, &least, NULL);
  g_assert_true (live);
  g_assert_cmpuint (least, ==, 57200);
}

static void
test_gap (void)
{
  g_autoptr (Rig) rig = new_waiting_rig ("");

  /* The gap ends just after the fourth frame's start, as if it had been rounded. */
  g_assert_true (gst_pad_send_event (
      rig_get_pad (rig, "f", "reference"), gst_event_new_gap (80 * GST_MSECOND, 41 * GST_MSECOND)));
  rig_await_count (rig, 3);
  g_usleep (SETTLE_US);
  rig_push_range (rig, "side", 3, 5);
  end_both (rig);
  rig_assert_scores (rig, "==-==");
}

static void
flush (Rig *rig, const gchar *name)
{
  g_assert_true (gst_element_send_event (rig_get (rig, name), gst_event_new_flush_start ()));
  g_assert_true (gst_element_send_event (rig_get (rig, name), gst_event_new_flush_stop (TRUE)));
}

static void
test_flush_main (void)
{
  g_autoptr (Rig) rig = new_waiting_rig ("");

  flush (rig, "main");
  rig_push_range (rig, "main", 5, 8);
  rig_push_range (rig, "side", 2, 8);
  end_both (rig);
  rig_assert_all_equal (rig, 3);
}

static void
test_flush_reference (void)
{
  g_autoptr (Rig) rig = new_waiting_rig ("");

  flush (rig, "side");
  rig_push_range (rig, "side", 0, 20);
  rig_await_count (rig, 5);

  /* Now it is the reference that waits. */
  g_usleep (SETTLE_US);
  flush (rig, "side");
  rig_push_range (rig, "side", 5, 7);
  rig_push_range (rig, "main", 5, 7);
  end_both (rig);
  rig_assert_all_equal (rig, 7);
}

static void
test_stop_while_waiting (void)
{
  g_autoptr (Rig) rig = new_waiting_rig ("");

  gst_element_set_state (rig->pipeline, GST_STATE_READY);
  rig_play (rig);
  rig_push_range (rig, "side", 10, 20);
  rig_push_range (rig, "main", 10, 12);
  rig_await_count (rig, 4);
  g_usleep (SETTLE_US);
  rig_assert_all_equal (rig, 4);
}

static void
test_dropped_by_qos (void)
{
  g_autoptr (Rig) rig = rig_new (TWO_SOURCES ("pairing=order"));

  rig_play (rig);
  rig_push_range (rig, "side", 0, 8);
  rig_push_range (rig, "main", 0, 2);
  rig_await_count (rig, 2);
  gst_pad_send_event (rig_get_pad (rig, "f", "src"),
      gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, 0, 210 * GST_MSECOND));
  rig_push_range (rig, "main", 2, 8);
  end_both (rig);
  rig_assert_all_equal (rig, 4);
}

static void
test_gate_drops_nothing (void)
{
  g_autoptr (Rig) rig = rig_new (TWO_SOURCES ("fail-on-threshold=true"));

  rig_play (rig);
  gst_pad_send_event (
      rig_get_pad (rig, "f", "src"), gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, 0, GST_SECOND));
  rig_push_range (rig, "side", 0, 8);
  rig_push_range (rig, "main", 0, 8);
  end_both (rig);
  rig_assert_all_equal (rig, 8);
}

#define TO_MAIN(branch) " t. ! " branch RIG_FLIP "! fakesink"
#define TO_SIDE(branch) " t. ! " branch "f.reference"
#define SHORT_QUEUE "queue max-size-buffers=2 ! "
/* Holds 40 frames back, as an encoder does. */
#define DELAY "queue min-threshold-buffers=40 max-size-time=0 ! "

static const gchar *const tees[][2] = {
  { "queues", TO_MAIN (SHORT_QUEUE) TO_SIDE (SHORT_QUEUE) },
  { "no-queue", TO_MAIN ("") TO_SIDE ("") },
  { "no-queue-reference-first", TO_SIDE ("") TO_MAIN ("") },
  { "main-queue-only", TO_MAIN (SHORT_QUEUE) TO_SIDE ("") },
  { "reference-queue-only", TO_MAIN ("") TO_SIDE (SHORT_QUEUE) },
  { "main-delayed", TO_MAIN (DELAY) TO_SIDE (SHORT_QUEUE) },
  { "main-delayed-and-linked-late", TO_MAIN (DELAY "decodebin ! ") TO_SIDE (SHORT_QUEUE) },
};

static void
test_tee (gconstpointer branches)
{
  g_autoptr (Rig) rig =
      rig_new (BALL "num-buffers=60" SMALL "! tee name=t %s", (const gchar *) branches);

  rig_finish (rig);
  rig_assert_all_equal (rig, 60);
}

static void
test_tee_that_cannot_work (void)
{
  g_autoptr (Rig) rig = rig_new (BALL SMALL "! tee name=t" TO_MAIN ("") TO_SIDE (DELAY));
  g_autoptr (GError) error = NULL;

  rig_play (rig);
  g_autoptr (GstMessage) message = rig_await_message (rig, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, NULL);
  g_assert_nonnull (strstr (error->message, "Put a queue"));
}

static void
test_tee_outlasts_main (void)
{
  g_autoptr (Rig) rig = rig_new (
      BALL "num-buffers=5" SMALL "! " RIG_FLIP "! fakesink " BALL "num-buffers=50" SMALL
           "! tee name=t t. ! " SHORT_QUEUE "f.reference t. ! queue ! fakesink name=other");
  g_autoptr (GstStructure) stats = NULL;
  guint64 rendered;

  rig_finish (rig);
  rig_assert_all_equal (rig, 5);
  g_object_get (rig_get (rig, "other"), "stats", &stats, NULL);
  g_assert_true (gst_structure_get_uint64 (stats, "rendered", &rendered));
  g_assert_cmpuint (rendered, ==, 50);
}

static GstPadProbeReturn
drop_middle (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const GstClockTime pts = GST_BUFFER_PTS (GST_PAD_PROBE_INFO_BUFFER (info));

  return pts > 0 && pts < 20 * GST_SECOND ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* The main branch passes nothing for 499 frames, more than the pad will keep. */
static void
test_tee_with_closed_branch (gconstpointer live)
{
  g_autoptr (Rig) rig = rig_new (RIG_SOURCE
      "source is-live=%s ! tee name=t" TO_MAIN ("queue name=branch ! ") TO_SIDE (SHORT_QUEUE),
      (const gchar *) live);

  gst_pad_add_probe (
      rig_get_pad (rig, "branch", "src"), GST_PAD_PROBE_TYPE_BUFFER, drop_middle, NULL, NULL);
  rig_play (rig);
  rig_push_range (rig, "source", 0, 502);
  rig_end (rig, "source");
  if (g_str_equal (live, "true")) {
    rig_finish (rig);
    rig_assert_all_equal (rig, 3);
  } else {
    g_autoptr (GstMessage) warning = rig_await_message (rig, GST_MESSAGE_WARNING);

    g_assert_true (GST_MESSAGE_SRC (warning) == GST_OBJECT (rig->flip));
  }
}

static void
release_reference (Rig *rig)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig->flip, "reference");

  gst_element_release_request_pad (rig->flip, pad);
}

static void
test_release_while_main_waits (void)
{
  g_autoptr (Rig) rig = new_waiting_rig ("");

  /* Without the pad, frames are compared with the one before. */
  release_reference (rig);
  rig_await_count (rig, 5);
  rig_assert_scores (rig, "==--x");

  g_assert_true (gst_element_link_pads (rig_get (rig, "side"), "src", rig->flip, "reference"));
  rig_push_range (rig, "side", 5, 7);
  rig_push_range (rig, "main", 5, 7);
  end_both (rig);
  rig_assert_scores (rig, "==--x==");
}

static void
test_release_while_reference_waits (gconstpointer line)
{
  g_autoptr (Rig) rig = rig_new ("%s", (const gchar *) line);

  rig_preroll (rig);
  g_usleep (SETTLE_US);
  release_reference (rig);
  rig_play (rig);
  rig_await_count (rig, 50);
}

static void
add_named (const gchar *folder, const gchar *name, gconstpointer data, GTestDataFunc func)
{
  g_autofree gchar *path = g_strconcat ("/flip/pairing/", folder, "/", name, NULL);

  g_test_add_data_func (path, data, func);
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS (rules); i++)
    add_named ("rule", rules[i].name, &rules[i], test_rule);

  g_test_add_func ("/flip/pairing/stalled-reference", test_stalled_reference);
  g_test_add_func ("/flip/pairing/stalled-main", test_stalled_main);
  add_named ("live-timeout", "time", "time", test_live_timeout);
  add_named ("live-timeout", "order", "order", test_live_timeout);
  g_test_add_func ("/flip/pairing/latency", test_latency);
  g_test_add_func ("/flip/pairing/gap", test_gap);
  g_test_add_func ("/flip/pairing/flush-main", test_flush_main);
  g_test_add_func ("/flip/pairing/flush-reference", test_flush_reference);
  g_test_add_func ("/flip/pairing/stop-while-waiting", test_stop_while_waiting);
  g_test_add_func ("/flip/pairing/dropped-by-qos", test_dropped_by_qos);
  g_test_add_func ("/flip/pairing/gate-drops-nothing", test_gate_drops_nothing);

  for (guint i = 0; i < G_N_ELEMENTS (tees); i++)
    add_named ("tee", tees[i][0], tees[i][1], test_tee);
  g_test_add_func ("/flip/pairing/tee/cannot-work", test_tee_that_cannot_work);
  g_test_add_func ("/flip/pairing/tee/outlasts-main", test_tee_outlasts_main);
  add_named ("tee", "closed-branch", "false", test_tee_with_closed_branch);
  add_named ("tee", "closed-live-branch", "true", test_tee_with_closed_branch);

  g_test_add_func ("/flip/pairing/release/main-waits", test_release_while_main_waits);
  add_named ("release", "reference-waits",
      BALL SMALL "! " RIG_FLIP "! fakesink " BALL SMALL "! f.reference",
      test_release_while_reference_waits);
  add_named ("release", "tee-waits",
      BALL SMALL "! tee name=t" TO_MAIN ("queue ! ") TO_SIDE (SHORT_QUEUE),
      test_release_while_reference_waits);
  return g_test_run ();
}
