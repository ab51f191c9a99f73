/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Saves the stages of the Itti-Koch model for test_itti_stages.py, as NAME.COUNT.HEIGHT.WIDTH in
 * the working directory. */
#include "tests/saliency/stages.h"

#include <stdlib.h>

#define USAGE \
  "dump-stages BACKEND RGB-FILE WIDTH HEIGHT INTERVAL NORMALIZATION ITERATIONS WEAKNESS [KERNEL]"

static GPtrArray *
load_images (const gchar *path, gint width, gint height)
{
  const gsize image_size = (gsize) 3 * width * height;
  GPtrArray *images = g_ptr_array_new_with_free_func (g_free);
  g_autofree gchar *bytes = NULL;
  gsize size;

  g_assert_true (g_file_get_contents (path, &bytes, &size, NULL));
  for (gsize at = 0; at + image_size <= size; at += image_size) {
    TestImage *image = test_image_new (width, height);

    memcpy (image->rgb, bytes + at, image_size);
    g_ptr_array_add (images, image);
  }
  return images;
}

static void
save_stage (gpointer data, gpointer unused)
{
  const Stage *stage = data;
  const gsize size = sizeof (gfloat) * stage->count * stage->height * stage->width;
  g_autofree gchar *path =
      g_strdup_printf ("%s.%d.%d.%d", stage->name, stage->count, stage->height, stage->width);

  g_assert_true (g_file_set_contents (path, (const gchar *) stage->values, (gssize) size, NULL));
}

static gint
parse_integer (const gchar *text)
{
  return (gint) g_ascii_strtoll (text, NULL, 10);
}

int
main (int argc, char **argv)
{
  GcvIttiParams params = gcv_saliency_defaults.itti;
  g_autoptr (GError) error = NULL;

  if (argc < 9) {
    g_printerr ("Usage: " USAGE "\n");
    return EXIT_FAILURE;
  }
  gst_init (NULL, NULL);
  params.normalization = g_str_equal (argv[6], "fancy") ? GCV_NORMALIZATION_FANCY
      : g_str_equal (argv[6], "maxnorm")                ? GCV_NORMALIZATION_MAXNORM
                                                        : GCV_NORMALIZATION_NONE;
  params.iterations = parse_integer (argv[7]);
  params.weakness = (gfloat) g_ascii_strtod (argv[8], NULL);
  g_assert_true (argc == 9 || gcv_long_range_kernel_parse (&params.long_range, argv[9], NULL));

  g_autoptr (GcvDevice) device =
      g_str_equal (argv[1], "cpu") ? gcv_device_new_cpu () : gcv_device_new_cuda (-1, &error);
  g_autoptr (GcvStream) stream = device ? gcv_stream_new (device, &error) : NULL;
  g_assert_no_error (error);

  g_autoptr (GPtrArray) images =
      load_images (argv[2], parse_integer (argv[3]), parse_integer (argv[4]));
  g_autoptr (GPtrArray) stages =
      run_stages (stream, images, GCV_FORMAT_RGB, g_ascii_strtod (argv[5], NULL), &params);
  g_ptr_array_foreach (stages, save_stage, NULL);
  return EXIT_SUCCESS;
}
