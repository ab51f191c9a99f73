/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/elements/table.h"

static gdouble
get_number (const GstStructure *result, const gchar *name)
{
  GValue number = G_VALUE_INIT;

  g_assert_true (g_value_transform (
      gst_structure_get_value (result, name), g_value_init (&number, G_TYPE_DOUBLE)));
  return g_value_get_double (&number);
}

/* Superpixels settle differently on the slightest change, but paint the same picture: on average
 * within 6 levels. */
static gdouble
superpixel_distance (const GstStructure *a, const GstStructure *b)
{
  const gint32 *labels[] = { test_read_array (a, "labels", NULL),
    test_read_array (b, "labels", NULL) };
  const gfloat *regions[] = { test_read_array (a, "regions", NULL),
    test_read_array (b, "regions", NULL) };
  const gint pixels = (gint) (get_number (a, "width") * get_number (a, "height"));
  gdouble sum = 0;

  for (gint i = 0; i < pixels; i++) {
    for (gint c = 3; c < 6; c++)
      sum += fabsf (regions[0][6 * labels[0][i] + c] - regions[1][6 * labels[1][i] + c]);
  }
  return sum / (3.0 * pixels) / 6;
}

/* Four in five keypoints come back within a pixel. */
static gdouble
sift_distance (const GstStructure *a, const GstStructure *b)
{
  gint count, other_count, lost = 0;
  const gfloat *points = test_read_array (a, "keypoints", &count);
  const gfloat *others = test_read_array (b, "keypoints", &other_count);

  g_assert_cmpint (count, >, 20);
  for (const gfloat *p = points; p < points + (gsize) 6 * count; p += 6) {
    gboolean found = FALSE;

    for (const gfloat *q = others; q < others + (gsize) 6 * other_count && !found; q += 6)
      found = hypotf (p[0] - q[0], p[1] - q[1]) < 1;
    lost += !found;
  }
  return (gdouble) lost / count / 0.2;
}

/* The two shifts agree within a quarter of a pixel. */
static gdouble
shift_distance (const GstStructure *a, const GstStructure *b, const gchar *name)
{
  const GValue *first = gst_structure_get_value (a, name);
  const GValue *second = gst_structure_get_value (b, name);
  gdouble worst = 0;

  g_assert_true (first && second);
  for (guint i = 2; i <= 5; i += 3) {
    worst = MAX (worst,
        fabs (g_value_get_double (gst_value_array_get_value (first, i)) -
            g_value_get_double (gst_value_array_get_value (second, i))));
  }
  return worst / 0.25;
}

static gdouble
match_distance (const GstStructure *a, const GstStructure *b)
{
  return shift_distance (a, b, "homography");
}

static gdouble
flip_distance (const GstStructure *a, const GstStructure *b)
{
  return fabs (get_number (a, "mean") / get_number (b, "mean") - 1) / 0.05;
}

/* The maps correlate by 0.95. */
static gdouble
saliency_distance (const GstStructure *a, const GstStructure *b)
{
  const gsize count =
      gcv_array_get_size (gst_cuda_vision_result_get_array (a, "map")) / sizeof (gfloat);
  const gfloat *p = test_read_array (a, "map", NULL), *q = test_read_array (b, "map", NULL);
  gdouble pq = 0, pp = 0, qq = 0;

  for (gsize i = 0; i < count; i++) {
    pq += p[i] * q[i];
    pp += p[i] * p[i];
    qq += q[i] * q[i];
  }
  return (1 - pq / sqrt (pp * qq)) / 0.05;
}

static gdouble
stabilize_distance (const GstStructure *a, const GstStructure *b)
{
  return shift_distance (a, b, "transform");
}

/* The windows agree within a twentieth of their width. */
static gdouble
reframe_distance (const GstStructure *a, const GstStructure *b)
{
  return fabs (get_number (a, "crop-x") - get_number (b, "crop-x")) / get_number (a, "crop-width") /
      0.05;
}

static const TableRow rows[] = {
  { "superpixel", NULL, superpixel_distance, TABLE_DRAWS, NULL },
  { "sift", NULL, sift_distance, TABLE_DRAWS, NULL },
  { "match", "cudasift overlay=none", match_distance, TABLE_DRAWS, NULL },
  { "flip", NULL, flip_distance, TABLE_DRAWS, NULL },
  /* The network costs as much on the smallest frame as on any. tests/saliency covers it. */
  { "saliency", NULL, saliency_distance, TABLE_DRAWS, "model=itti" },
  { "stabilize", NULL, stabilize_distance, TABLE_WARPS, NULL },
  { "reframe", "cudasaliency model=itti overlay=none", reframe_distance, TABLE_RESIZES, NULL },
};

typedef struct
{
  TableCase tested;
  void (*func) (const TableCase *tested);
} Entry;

static void
run_entry (gconstpointer data)
{
  const Entry *entry = data;

  if (g_str_equal (entry->tested.backend, "cpu") || test_require_gpu ())
    entry->func (&entry->tested);
}

static void
add_for_backend (const gchar *path, void (*func) (const TableCase *tested), const gchar *backend,
    TableEffect most)
{
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    if (rows[i].effect > most)
      continue;

    g_autofree gchar *full_path = g_strjoin ("/", path, rows[i].name, backend, NULL);
    const Entry entry = { { &rows[i], backend }, func };

    g_test_add_data_func_full (full_path, g_memdup2 (&entry, sizeof entry), run_entry, g_free);
  }
}

void
table_add (const gchar *path, void (*func) (const TableCase *tested))
{
  add_for_backend (path, func, "cpu", TABLE_WARPS);
  add_for_backend (path, func, "cuda", TABLE_WARPS);
}

void
table_add_resizing (const gchar *path, void (*func) (const TableCase *tested))
{
  add_for_backend (path, func, "cpu", TABLE_RESIZES);
  add_for_backend (path, func, "cuda", TABLE_RESIZES);
}

void
table_add_in_place (const gchar *path, void (*func) (const TableCase *tested))
{
  add_for_backend (path, func, "cpu", TABLE_DRAWS);
  add_for_backend (path, func, "cuda", TABLE_DRAWS);
}

void
table_add_for_cuda (const gchar *path, void (*func) (const TableCase *tested))
{
  add_for_backend (path, func, "cuda", TABLE_WARPS);
}

gchar *
table_describe (const TableCase *tested, const gchar *properties)
{
  g_autofree gchar *upstream = tested->row->upstream
      ? g_strdup_printf ("%s backend=%s ! ", tested->row->upstream, tested->backend)
      : g_strdup ("");

  return g_strdup_printf ("%scuda%s name=tested backend=%s %s %s", upstream, tested->row->name,
      tested->backend, tested->row->properties ? tested->row->properties : "", properties);
}

GstHarness *
table_harness_new (const TableCase *tested, const gchar *properties)
{
  g_autofree gchar *line = table_describe (tested, properties);

  return test_harness_new ("%s", line);
}

TestImage *
table_scene (gint width, gint height, gint frame)
{
  static TestImage *tile;

  if (!tile)
    tile = test_image_new_scene (512, 384, 0, 0, 7);
  return test_image_new_window (tile, width, height, 2 * frame, 2 * frame);
}

GstBuffer *
table_process_pair (GstHarness *harness, const GstVideoInfo *info)
{
  g_autoptr (TestImage) first = table_scene (info->width, info->height, 0);
  g_autoptr (TestImage) second = table_scene (info->width, info->height, 1);

  gst_buffer_unref (test_harness_process (harness, first, info, 0));
  return test_harness_process (harness, second, info, 1);
}

void
table_assert_sound (GstBuffer *buffer, const TableCase *tested, gint width, gint height)
{
  const GstStructure *result = test_get_result (buffer, tested->row->name);

  g_assert_cmpfloat (get_number (result, "width"), ==, width);
  g_assert_cmpfloat (get_number (result, "height"), ==, height);
  for (gint i = 0; i < gst_structure_n_fields (result); i++) {
    const gchar *name = gst_structure_nth_field_name (result, i);
    const GcvArray *array = gst_cuda_vision_result_get_array (result, name);

    if (gst_structure_has_field_typed (result, name, G_TYPE_DOUBLE))
      g_assert_true (isfinite (get_number (result, name)));
    if (array && array->type == GCV_TYPE_F32) {
      const gfloat *values = test_read_array (result, name, NULL);
      const gsize count = gcv_array_get_size (array) / sizeof *values;
      gsize finite = 0;

      for (gsize j = 0; j < count; j++)
        finite += isfinite (values[j]) != 0;
      g_assert_cmpuint (finite, ==, count);
    }
  }
}

gchar *
table_digest (GstBuffer *buffer, const gchar *name)
{
  const GstStructure *result = test_get_result (buffer, name);
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_MD5);

  for (gint i = 0; i < gst_structure_n_fields (result); i++) {
    const gchar *field = gst_structure_nth_field_name (result, i);
    const GValue *value = gst_structure_get_value (result, field);
    const GcvArray *array = gst_cuda_vision_result_get_array (result, field);

    if (array) {
      g_checksum_update (
          sum, test_read_array (result, field, NULL), (gssize) gcv_array_get_size (array));
    } else if (gst_cuda_vision_value_is_scalar (value) && !g_str_has_suffix (field, "pts")) {
      g_autofree gchar *text = gst_value_serialize (value);

      g_checksum_update (sum, (const guchar *) text, -1);
    }
  }
  return g_strdup (g_checksum_get_string (sum));
}

void
table_assert_same_result (GstBuffer *a, GstBuffer *b, const gchar *name)
{
  g_autofree gchar *first = table_digest (a, name);
  g_autofree gchar *second = table_digest (b, name);

  g_assert_cmpstr (first, ==, second);
}

gboolean
table_is_quick (void)
{
  return g_getenv ("GCV_TEST_QUICK") != NULL;
}
