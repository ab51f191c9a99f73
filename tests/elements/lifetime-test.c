/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Long runs, many starts, and results that outlive their pipeline. */
#include "tests/elements/table.h"
#include "tests/support/gpu-calls.h"

#include <malloc.h>

/* GLib's and the driver's own caches. One frame or result lost in each round would be far more. */
#define HEAP_SLACK ((gssize) 192 * 1024)
#define CYCLE_WIDTHS 23
#define THREAD_EXIT_TIMEOUT_US (2 * G_USEC_PER_SEC)

typedef struct
{
  gssize heap;
  gint threads, descriptors, gpu_objects;
} Holdings;

static gint
count_entries (const gchar *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  gint count = 0;

  while (g_dir_read_name (dir))
    count++;
  return count;
}

static Holdings
get_holdings (void)
{
  const struct mallinfo2 heap = mallinfo2 ();

  return (Holdings){ (gssize) (heap.uordblks + heap.hblkhd), count_entries ("/proc/self/task"),
    count_entries ("/proc/self/fd"), gpu_calls_get ().alive };
}

static void
assert_no_growth (const Holdings *before)
{
  const gint64 deadline = g_get_monotonic_time () + THREAD_EXIT_TIMEOUT_US;
  Holdings after;

  /* A thread that has been joined may still be listed for a moment. */
  while ((after = get_holdings ()).threads > before->threads && g_get_monotonic_time () < deadline)
    g_usleep (1000);
  g_assert_cmpint (after.heap - before->heap, <, HEAP_SLACK);
  g_assert_cmpint (after.threads, <=, before->threads);
  g_assert_cmpint (after.descriptors, <=, before->descriptors);
  g_assert_cmpint (after.gpu_objects, ==, before->gpu_objects);
}

static void
run_cycle (GstHarness *harness, const TableCase *tested, gint cycle)
{
  const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGBA,
    GST_VIDEO_FORMAT_YUY2 };
  const GstVideoInfo info =
      test_video_info (formats[cycle % 3], 40 + cycle % CYCLE_WIDTHS, 30 + cycle % 17);

  g_assert_cmpint (
      gst_element_set_state (harness->element, GST_STATE_PLAYING), ==, GST_STATE_CHANGE_SUCCESS);
  gst_harness_push_event (harness, gst_event_new_stream_start ("cycle"));
  g_autoptr (GstBuffer) output = table_process_pair (harness, &info);
  table_assert_sound (output, tested, info.width, info.height);
  gst_element_set_state (harness->element, GST_STATE_NULL);

  g_assert_null (test_harness_pop (harness, GST_MESSAGE_ERROR));
  for (GstEvent *event; (event = gst_harness_try_pull_event (harness));)
    gst_event_unref (event);
  for (GstEvent *event; (event = gst_harness_try_pull_upstream_event (harness));)
    gst_event_unref (event);
}

static void
test_cycles (const TableCase *tested)
{
  /* The driver loads a kernel when a frame first needs it, so the warm-up has every width. */
  const gint warm_up = CYCLE_WIDTHS, cycles = table_is_quick () ? 10 : 200;
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  Holdings before = { 0 };

  for (gint cycle = 0; cycle < warm_up + cycles; cycle++) {
    if (cycle == warm_up)
      before = get_holdings ();
    run_cycle (harness, tested, cycle);
  }
  assert_no_growth (&before);
  g_assert_cmpint (gpu_calls_get ().alive, ==, 0);
}

static void
test_many_frames (const TableCase *tested)
{
  const gint warm_up = 200, frames = table_is_quick () ? 500 : 20000;
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, 24, 16);
  g_autoptr (GstHarness) harness = table_harness_new (tested, "");
  g_autoptr (GPtrArray) clip = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  Holdings before = { 0 };

  for (gint i = 0; i < 20; i++) {
    g_autoptr (TestImage) image = table_scene (info.width, info.height, i);

    g_ptr_array_add (clip, test_image_to_buffer (image, &info));
  }
  test_harness_set_info (harness, &info);
  for (gint frame = 0; frame < warm_up + frames; frame++) {
    GstBuffer *input = gst_buffer_copy (clip->pdata[frame % clip->len]);

    if (frame == warm_up)
      before = get_holdings ();
    GST_BUFFER_PTS (input) = frame * GST_SECOND / 30;
    gst_buffer_unref (gst_harness_push_and_pull (harness, input));
    g_assert_null (test_harness_pop (harness, GST_MESSAGE_ERROR));
  }
  assert_no_growth (&before);
}

static gchar *
digest_all (GstBuffer *buffer, const TableCase *tested)
{
  g_autofree gchar *result = table_digest (buffer, tested->row->name);
  GstMapInfo map;

  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_READ));
  g_autofree gchar *pixels = g_compute_checksum_for_data (G_CHECKSUM_MD5, map.data, map.size);
  gst_buffer_unmap (buffer, &map);
  return g_strconcat (result, pixels, NULL);
}

/* One consumer reads each buffer at once. Another holds them all, and reads when the pipeline is
 * gone. */
static void
test_held_results (const TableCase *tested)
{
  const GstVideoInfo info = test_video_info (GST_VIDEO_FORMAT_NV12, 160, 120);
  g_autoptr (GPtrArray) digests = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  for (gint slow = 0; slow < 2; slow++) {
    g_autoptr (GstHarness) harness = table_harness_new (tested, "");

    for (gint frame = 0; frame < 12; frame++) {
      g_autoptr (TestImage) image = table_scene (info.width, info.height, frame);
      g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, frame);

      if (frame > 0)
        g_ptr_array_add (slow ? held : digests,
            slow ? (gpointer) gst_buffer_ref (output) : digest_all (output, tested));
    }
  }
  for (guint i = 0; i < held->len; i++) {
    g_autofree gchar *digest = digest_all (held->pdata[i], tested);

    g_assert_cmpstr (digest, ==, digests->pdata[i]);
  }
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  table_add_resizing ("/lifetime/cycles", test_cycles);
  table_add_resizing ("/lifetime/held-results", test_held_results);
  table_add_resizing ("/lifetime/many-frames", test_many_frames);
  return g_test_run ();
}
