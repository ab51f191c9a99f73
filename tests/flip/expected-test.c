/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every row of flip/expected.tsv in GCV_TEST_DATA: the results of NVIDIA's own program. */
#include "tests/flip/exr.h"
#include "tests/flip/support.h"

#define MEAN_TOLERANCE 5e-5
#define QUARTILE_TOLERANCE 5e-4
#define PIXEL_TOLERANCE 1e-3
/* The table has four decimals. */
#define EXPOSURE_TOLERANCE 1e-4

typedef struct
{
  const gchar *folder;
  GStrv names, values;
} Row;

static const gchar *
text (const Row *row, const gchar *name)
{
  for (gint i = 0; row->names[i]; i++) {
    if (g_str_equal (row->names[i], name))
      return row->values[i];
  }
  g_error ("no column %s", name);
}

static gdouble
number (const Row *row, const gchar *name)
{
  return g_ascii_strtod (text (row, name), NULL);
}

static gchar *
path_of (const Row *row, const gchar *column)
{
  return g_build_filename (row->folder, text (row, column), NULL);
}

/* A name that starts with @ stands for a change to the reference. */
static TestImage *
load_test_image (const Row *row, const TestImage *reference)
{
  const gchar *name = text (row, "test");
  g_autofree gchar *path = path_of (row, "test");

  if (name[0] != '@')
    return test_image_load (path);
  /* Mirrored, the column before the first is the first. */
  if (g_str_equal (name, "@shift1"))
    return test_image_new_window (reference, reference->width, reference->height, -1, 0);

  TestImage *image = test_image_new (reference->width, reference->height);
  g_assert_cmpstr (name, ==, "@and240");
  for (gint i = 0; i < 3 * image->width * image->height; i++)
    image->rgb[i] = reference->rgb[i] & 240;
  return image;
}

static GcvFlipResult
compare_ldr (GcvStream *stream, const Row *row, const GcvFlipParams *params)
{
  g_autofree gchar *path = path_of (row, "reference");
  g_autoptr (TestImage) reference = test_image_load (path);
  g_autoptr (TestImage) test = load_test_image (row, reference);

  return flip_compare_images (stream, params, reference, test, GCV_FORMAT_RGB);
}

static GcvFlipResult
compare_hdr (GcvStream *stream, const Row *row, GcvFlipParams *params)
{
  const gint width = (gint) number (row, "width"), height = (gint) number (row, "height");
  g_autofree gchar *reference_path = path_of (row, "reference");
  g_autofree gchar *test_path = path_of (row, "test");
  g_autofree gfloat *reference = exr_load (reference_path, width, height);
  g_autofree gfloat *test = exr_load (test_path, width, height);

  if (g_str_equal (text (row, "mode"), "hdr-hable"))
    params->tone_mapper = GCV_FLIP_TONE_MAPPER_HABLE;
  if (g_str_equal (text (row, "mode"), "hdr-reinhard"))
    params->tone_mapper = GCV_FLIP_TONE_MAPPER_REINHARD;

  const GcvFlipResult result = flip_compare_light (stream, params, width, height, reference, test);
  g_assert_cmpfloat_with_epsilon (
      result.exposures.start, number (row, "start_exposure"), EXPOSURE_TOLERANCE);
  g_assert_cmpfloat_with_epsilon (
      result.exposures.stop, number (row, "stop_exposure"), EXPOSURE_TOLERANCE);
  g_assert_cmpint (result.exposures.count, ==, (gint) number (row, "exposures"));
  return result;
}

/* Returns whether there is a stored map for the row. */
static gboolean
check_stored_map (const Row *row, GcvArray *map)
{
  g_autofree gchar *picture = path_of (row, "test");
  g_autoptr (GString) path = g_string_new (picture);
  g_autofree gchar *stored = NULL;
  gsize size;

  if (fabs (number (row, "ppd") - GCV_FLIP_DEFAULT_PPD) > 1e-5 ||
      !g_string_replace (path, ".png", ".flip.f32", 0) ||
      !g_file_get_contents (path->str, &stored, &size, NULL))
    return FALSE;
  g_assert_cmpuint (size, ==, gcv_array_get_size (map));
  flip_assert_map_near (map, (const gfloat *) stored, PIXEL_TOLERANCE);
  return TRUE;
}

static void
check_pooled (const Row *row, const GcvFlipResult *result)
{
  static const gchar *const quartiles[] = { "weighted_q1_f64", "weighted_median_f64",
    "weighted_q3_f64" };
  const gdouble mean_off = fabs (result->mean - number (row, "mean_f64"));
  gdouble quartiles_off = 0;

  for (gint i = 0; i < 3; i++)
    quartiles_off =
        fmax (quartiles_off, fabs (result->weighted_quartiles[i] - number (row, quartiles[i])));
  g_test_message ("%s, %s ppd, %s: mean off by %.1e, quartiles by %.1e", text (row, "test"),
      text (row, "ppd"), text (row, "mode"), mean_off, quartiles_off);

  g_assert_cmpfloat (mean_off, <=, MEAN_TOLERANCE);
  g_assert_cmpfloat (quartiles_off, <=, QUARTILE_TOLERANCE);
  g_assert_cmpfloat_with_epsilon (result->min, number (row, "min"), PIXEL_TOLERANCE);
  g_assert_cmpfloat_with_epsilon (result->max, number (row, "max"), PIXEL_TOLERANCE);
  if (number (row, "max") == 0)
    g_assert_cmpfloat (result->max, ==, 0);
}

static void
test_expected (GcvStream *stream)
{
  g_autofree gchar *path = test_require_data ("flip/expected.tsv");
  g_autofree gchar *table = NULL;
  gint maps = 0;

  if (!path)
    return;
  g_assert_true (g_file_get_contents (path, &table, NULL, NULL));

  g_autofree gchar *folder = g_path_get_dirname (path);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (table), "\n", -1);
  g_auto (GStrv) names = g_strsplit (lines[0], "\t", -1);
  for (gint i = 1; lines[i]; i++) {
    g_auto (GStrv) values = g_strsplit (lines[i], "\t", -1);
    const Row row = { folder, names, values };
    GcvFlipParams params = GCV_FLIP_PARAMS_INIT;

    params.ppd = number (&row, "ppd");
    g_auto (GcvFlipResult) result = g_str_equal (text (&row, "mode"), "ldr")
        ? compare_ldr (stream, &row, &params)
        : compare_hdr (stream, &row, &params);
    check_pooled (&row, &result);
    maps += check_stored_map (&row, result.map);
  }
  g_assert_cmpint (maps, >, 0);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/flip/expected", test_expected);
  return g_test_run ();
}
