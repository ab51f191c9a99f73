/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA leaves the same bytes as the CPU after every stage. */
#include "cuda/superpixel/objects/objects.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/superpixel.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

/* A line for each thing that a stage left: its name and its checksum. */
static GPtrArray *trace;

static void
note_rows (GcvStream *stream, const gchar *stage, const gchar *name, gconstpointer data,
    gsize row_size, gsize stride, gint rows)
{
  g_autofree guint8 *bytes = test_download (stream, data, stride * rows);
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);

  for (gint row = 0; row < rows; row++)
    g_checksum_update (checksum, bytes + row * stride, (gssize) row_size);
  g_ptr_array_add (trace,
      g_strdup_printf ("%u: %s, %s %s", trace->len, stage, name, g_checksum_get_string (checksum)));
}

static gint
region_count (GcvStream *stream, const GcvSpWork *work)
{
  g_autofree GcvSpState *state = test_download (stream, work->state, sizeof *state);

  return state->count;
}

#define NOTE_ITEMS(items, count) \
  note_rows (stream, G_STRFUNC, #items, items, sizeof *(items), sizeof *(items), count)
#define NOTE_PLANE(plane) \
  note_rows (stream, G_STRFUNC, #plane, plane, sizeof *(plane) *work->width, \
      sizeof *(plane) *work->stride, work->height)
/* Leaves out the padding after the @last field. */
#define NOTE_RECORDS(records, Type, last) \
  note_rows (stream, G_STRFUNC, #records, records, offsetof (Type, last) + sizeof (records)->last, \
      sizeof (Type), region_count (stream, work))

static void
convert (GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame)
{
  GCV_STAGES (stream, gcv_sp_stages)->convert (stream, work, frame);
  NOTE_PLANE (work->colours);
}

static void
track (GcvStream *stream, const GcvSpWork *work, const GcvSpMotion *motion)
{
  GCV_STAGES (stream, gcv_sp_stages)->track (stream, work, motion);
  NOTE_RECORDS (work->past, GcvSpHistory, foreground);
  NOTE_ITEMS (work->state, 1);
}

static void
propose (GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective)
{
  GCV_STAGES (stream, gcv_sp_stages)->propose (stream, work, objective);
  NOTE_RECORDS (work->lattices, GcvSpLattice, ellipse);
  NOTE_RECORDS (work->wholes, GcvSpPart, scatter);
  NOTE_ITEMS (work->splits, region_count (stream, work));
}

static void
plan (GcvStream *stream, const GcvSpWork *work, const GcvSpObjective *objective)
{
  GCV_STAGES (stream, gcv_sp_stages)->plan (stream, work, objective);
  NOTE_ITEMS (work->split_keys, region_count (stream, work));
  NOTE_ITEMS (work->offers, region_count (stream, work));
  NOTE_RECORDS (work->assignments, GcvSpAssignment, colour);
}

static void
claim (GcvStream *stream, const GcvSpWork *work, gboolean moving)
{
  GCV_STAGES (stream, gcv_sp_stages)->claim (stream, work, moving);
  NOTE_PLANE (work->claims);
}

static void
exclude (GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds, gboolean moving)
{
  GCV_STAGES (stream, gcv_sp_stages)->exclude (stream, work, seeds, moving);
  NOTE_PLANE (work->claims);
  NOTE_RECORDS (work->past, GcvSpHistory, foreground);
}

static void
connect (GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds)
{
  GCV_STAGES (stream, gcv_sp_stages)->connect (stream, work, seeds);
  NOTE_ITEMS (work->state, 1);
  NOTE_PLANE (work->labels);
  NOTE_ITEMS (work->moments, region_count (stream, work));
}

static void
estimate (GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights)
{
  GCV_STAGES (stream, gcv_sp_stages)->estimate (stream, work, weights);
  NOTE_RECORDS (work->models, GcvSpModel, yy);
}

static void
sweep (GcvStream *stream, const GcvSpWork *work, const GcvSpWeights *weights, const GcvSpPass *pass)
{
  GCV_STAGES (stream, gcv_sp_stages)->sweep (stream, work, weights, pass);
  NOTE_PLANE (work->labels);
  NOTE_ITEMS (work->moments, region_count (stream, work));
}

static void
find_adjacency (GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, gint *labels)
{
  GCV_STAGES (stream, gcv_sp_stages)->find_adjacency (stream, work, frame, labels);
  NOTE_ITEMS (work->rgb_sums, 3 * region_count (stream, work));
  NOTE_ITEMS (work->degrees, region_count (stream, work));
}

static void
publish (GcvStream *stream, const GcvSpWork *work, const GcvSpOutput *output)
{
  GCV_STAGES (stream, gcv_sp_stages)->publish (stream, work, output);
  NOTE_RECORDS (work->past, GcvSpHistory, foreground);
}

static void
note_array (GcvStream *stream, const gchar *name, const GcvArray *array)
{
  const gsize size = gcv_array_get_size (array);

  note_rows (stream, "result", name, array->data, size, size, 1);
}

typedef struct
{
  gint width, height, count;
  GcvFormat format;
  gboolean masked;
} Case;

/* A scene that pans, with a quarter of it moving another way. */
static TestImage *
new_picture (const Case *test, gint index)
{
  TestImage *image = test_image_new_scene (test->width, test->height, 7 * index, -3 * index, 1);
  g_autoptr (TestImage) inset =
      test_image_new_scene (test->width / 2, test->height / 2, -4 * index, index, 2);

  for (gint y = 0; y < inset->height; y++) {
    memcpy (test_image_pixel (image, test->width / 4, test->height / 4 + y),
        test_image_pixel (inset, 0, y), (gsize) 3 * inset->width);
  }
  test_image_add_noise (image, 2, index);
  return image;
}

/* Two boxes, which move, shrink to one and grow again, on slanting stripes with holes in them. */
static void
update_mask (GcvMask *mask, gint index)
{
  const gint width = mask->frame.width, height = mask->frame.height;
  const GcvMaskBox boxes[] = { { index, index / 2, width / 2 + index, height * 3 / 4 },
    { width * 5 / 8, height / 8, width, height } };

  if (index == 0) {
    g_autofree guint8 *pixels = g_malloc ((gsize) width * height);
    GcvFrame picture;

    for (gint i = 0; i < width * height; i++)
      pixels[i] = (i % width + i / width) % 50 < 44 && i % 37 ? G_MAXUINT8 : 0;
    gcv_frame_init (
        &picture, GCV_FORMAT_GRAY8, width, height, &pixels, &width, &(GcvColorimetry){ 0 });
    gcv_mask_set_picture (mask, &picture);
  }
  g_assert_true (gcv_mask_update (mask, boxes, index == 2 ? 1 : 2, NULL));
}

/* The halves of the inset are two objects. */
static void
trace_objects (GcvStream *stream, GcvObjects **objects, const GcvFrame *frame,
    const GcvMotion *motion, const GcvMask *mask)
{
  const gint width = frame->width, height = frame->height;
  g_autofree guint8 *seed = *objects ? NULL : g_malloc0 ((gsize) width * height);
  g_auto (GcvObjectsResult) result = { 0 };

  for (gint y = height / 4; seed && y < height * 3 / 4; y++)
    memset (seed + (gsize) y * width + width / 4, 1 + 2 * y / height, width / 2);
  if (seed)
    *objects = gcv_objects_new (stream, motion, 2, NULL);
  gcv_objects_set_mask (*objects, mask);
  g_assert_true (gcv_objects_submit (*objects, frame, motion, seed, &result, NULL));
  g_assert_true (gcv_stream_follow (stream, result.stream, NULL));
  note_array (stream, "objects", result.labels);
  note_array (stream, "object-boxes", result.boxes);
}

/* With @stages that wait, or with the real ones, which run as one graph. */
static GPtrArray *
trace_video (GcvStream *stream, const GcvSpStages *stages, const Case *test)
{
  g_autoptr (GcvSuperpixel) superpixel = gcv_superpixel_new_with_stages (stream, stages);
  g_autoptr (GcvMotionEstimator) estimator =
      gcv_motion_estimator_new (stream, test->width, test->height, NULL);
  g_autoptr (GcvObjects) objects = NULL;
  g_autoptr (GcvMask) mask = test->masked
      ? gcv_mask_new (
            stream, &(GcvMaskParams){ .width = test->width, .height = test->height }, NULL)
      : NULL;
  GcvSuperpixelParams params = GCV_SUPERPIXEL_PARAMS_DEFAULT;

  trace = g_ptr_array_new_with_free_func (g_free);
  params.count = test->count;
  for (gint i = 0; i < 4; i++) {
    g_autoptr (GcvArena) arena = gcv_arena_new (stream);
    g_autoptr (TestImage) image = new_picture (test, i);
    const GcvFrame frame = test_image_to_frame (image, test->format, arena);
    const GcvMotion *motion = gcv_motion_estimator_process (estimator, &frame, NULL, NULL);
    g_auto (GcvSuperpixelResult) result = { 0 };

    if (mask)
      update_mask (mask, i);
    gcv_superpixel_set_mask (superpixel, mask);
    g_assert_true (gcv_superpixel_process (superpixel, &frame, motion, &params, &result, NULL));
    note_array (stream, "labels", result.labels);
    note_array (stream, "regions", result.regions);
    note_array (stream, "ids", result.ids);
    note_array (stream, "parents", result.parents);
    note_array (stream, "motion", result.motion);
    trace_objects (stream, &objects, &frame, motion, mask);
    note_array (stream, "neighbours", result.neighbours);
  }
  return trace;
}

static void
assert_same_traces (GPtrArray *cpu, GPtrArray *cuda)
{
  for (guint i = 0; i < MIN (cpu->len, cuda->len); i++)
    g_assert_cmpstr (cuda->pdata[i], ==, cpu->pdata[i]);
  g_assert_cmpuint (cuda->len, ==, cpu->len);
  g_ptr_array_unref (cpu);
  g_ptr_array_unref (cuda);
}

static void
test_stages (GcvStream *cpu, GcvStream *cuda)
{
  static const GcvSpStages noting = { convert, track, propose, plan, claim, exclude, connect,
    estimate, sweep, find_adjacency, publish };
  static const Case cases[] = { { 200, 140, 60, GCV_FORMAT_NV12, FALSE },
    { 131, 67, 500, GCV_FORMAT_RGB, FALSE }, { 128, 128, 1, GCV_FORMAT_BGRX, FALSE },
    { 1100, 9, 30, GCV_FORMAT_GRAY8, FALSE }, { 1, 70, 3, GCV_FORMAT_Y444, FALSE },
    { 1, 1, 1, GCV_FORMAT_RGBA, FALSE }, { 200, 140, 60, GCV_FORMAT_NV12, TRUE },
    { 131, 67, 500, GCV_FORMAT_RGB, TRUE }, { 1100, 9, 2, GCV_FORMAT_GRAY8, TRUE } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    GPtrArray *expected = trace_video (cpu, &noting, &cases[i]);

    assert_same_traces (expected, trace_video (cuda, &noting, &cases[i]));
  }
}

static void
test_large_frames (GcvStream *cpu, GcvStream *cuda)
{
  static const Case cases[] = { { 1920, 1080, 2000, GCV_FORMAT_NV12, FALSE },
    { 641, 479, 19000, GCV_FORMAT_I420, FALSE }, { 8192, 40, 7, GCV_FORMAT_RGBA, FALSE },
    { 1920, 1080, 2000, GCV_FORMAT_NV12, TRUE } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    GPtrArray *expected = trace_video (cpu, GCV_STAGES (cpu, gcv_sp_stages), &cases[i]);

    assert_same_traces (expected, trace_video (cuda, GCV_STAGES (cuda, gcv_sp_stages), &cases[i]));
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_comparison ("/superpixel/stages", test_stages);
  test_add_comparison ("/superpixel/large-frames", test_large_frames);
  return g_test_run ();
}
