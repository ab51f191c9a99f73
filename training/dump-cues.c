/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives prepare_gaze.py the motion cues that the plugin itself would see. It reads pairs of RGB
 * frames, and writes f32 [ROWS, COLUMNS, 4] for the second of each. */
#include "cuda/saliency/gaze/cues.h"
#include "cuda/saliency/gaze/gaze.h"
#include "cuda/saliency/gaze/stages.h"

#include <stdio.h>
#include <stdlib.h>

static gint
parse_size (const gchar *text)
{
  return (gint) CLAMP (g_ascii_strtoll (text, NULL, 10), 1, GCV_MAX_FRAME_SIDE);
}

int
main (int argc, char **argv)
{
  if (argc != 6) {
    g_printerr ("Usage: dump-cues WIDTH HEIGHT COLUMNS ROWS INTERVAL\n");
    return EXIT_FAILURE;
  }

  const gint width = parse_size (argv[1]), height = parse_size (argv[2]), stride = 3 * width;
  const gint columns = parse_size (argv[3]), rows = parse_size (argv[4]);
  g_autofree guint8 *rgb = g_malloc_n (height, stride);
  g_autofree GcvCueCell *values = g_new (GcvCueCell, columns * rows);
  const GcvFeatures grid = { values, columns, rows, GCV_CUE_CHANNELS, columns * GCV_CUE_CHANNELS };
  g_autoptr (GError) error = NULL;
  g_autoptr (GcvDevice) device = gcv_device_new_cpu ();
  g_autoptr (GcvStream) stream = gcv_stream_new (device, NULL);
  g_autoptr (GcvMotionEstimator) estimator =
      gcv_motion_estimator_new (stream, width, height, &error);
  GcvFrame frame;

  gcv_frame_init (&frame, GCV_FORMAT_RGB, width, height, &rgb, &stride, &(GcvColorimetry){ 0 });
  while (!error && fread (rgb, stride, height, stdin) == (gsize) height) {
    const GcvMotion *motion = gcv_motion_estimator_process (estimator, &frame, NULL, &error);

    if (motion && motion->follows) {
      const GcvCues cues = gcv_gaze_describe_cues (motion, g_ascii_strtod (argv[5], NULL), grid);

      gcv_gaze_cues_cpu (stream, &cues);
      if (fwrite (values, sizeof *values * columns, rows, stdout) != (gsize) rows)
        return EXIT_FAILURE;
      gcv_motion_estimator_restart (estimator);
    }
  }
  if (error)
    g_printerr ("%s\n", error->message);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
