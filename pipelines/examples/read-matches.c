/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads keypoints and matches from an appsink.
 *
 *   cc read-matches.c $(pkg-config --cflags --libs cudavision-1.0 gstreamer-app-1.0)
 *   ./a.out video.mp4
 */
#include <cudavision/cudavision.h>
#include <gst/app/app.h>
#include <stdlib.h>

static void
print_frame (GstBuffer *buffer)
{
  g_autoptr (CudaVisionResult) sift = cudavision_result_new_from_buffer (buffer, "sift");
  g_autoptr (CudaVisionResult) match = cudavision_result_new_from_buffer (buffer, "match");
  gint count = 0, matches = 0;
  gdouble shift_x = 0, shift_y = 0;
  gint inliers = 0;

  const CudaVisionKeypoint *keypoints = cudavision_result_get_keypoints (sift, &count);
  g_print ("%d keypoints", count);
  if (count > 0)
    g_print (", the strongest at (%.1f, %.1f)", keypoints[0].x, keypoints[0].y);

  /* The first frame has none before it to be matched with. */
  if (match) {
    const CudaVisionMatch *pairs = cudavision_result_get_matches (match, &matches);
    const CudaVisionPointPair *points = cudavision_result_get_points (match, NULL);

    for (gint i = 0; i < matches; i++) {
      if (pairs[i].inlier) {
        shift_x += points[i].x - points[i].reference_x;
        shift_y += points[i].y - points[i].reference_y;
        inliers++;
      }
    }
  }
  if (inliers > 0)
    g_print ("; %d matches moved by (%.1f, %.1f)", inliers, shift_x / inliers, shift_y / inliers);
  g_print ("\n");
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (&argc, &argv);
  if (argc != 2) {
    g_printerr ("Usage: %s VIDEO\n", argv[0]);
    return EXIT_FAILURE;
  }

  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("filesrc name=file ! decodebin ! videoconvert "
                        "! cudasift overlay=none ! cudamatch overlay=none "
                        "! appsink name=sink sync=false max-buffers=4",
          &error);
  if (error) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_object_set (file, "location", argv[1], NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  do {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), GST_SECOND / 10);
    g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

    if (sample)
      print_frame (gst_sample_get_buffer (sample));
    if (message)
      gst_message_parse_error (message, &error, NULL);
  } while (!error && !gst_app_sink_is_eos (GST_APP_SINK (sink)));

  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (error)
    g_printerr ("%s\n", error->message);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
