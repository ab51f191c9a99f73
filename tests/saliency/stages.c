/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/saliency/stages.h"

#include "cuda/saliency/itti/itti.h"
#include "tests/support/backends.h"

static Stage *
download_stage (GcvStream *stream, const GcvMaps *maps)
{
  const gsize row_size = sizeof (gfloat) * maps->width;
  const gsize extent = (gsize) (maps->count - 1) * maps->map_size + maps->height * maps->stride;
  g_autofree gfloat *padded = test_download (stream, maps->values, sizeof (gfloat) * extent);
  Stage *stage = g_malloc (sizeof (Stage) + row_size * maps->height * maps->count);

  stage->count = maps->count;
  stage->height = maps->height;
  stage->width = maps->width;
  for (gsize row = 0; row < (gsize) maps->count * maps->height; row++) {
    memcpy (stage->values + row * maps->width,
        padded + row / maps->height * maps->map_size + row % maps->height * maps->stride, row_size);
  }
  return stage;
}

static GPtrArray *
download_stages (GcvStream *stream, const GcvItti *itti)
{
  static const gchar *const tiers[GCV_TIERS] = { "contrasts", "pyramids", "channels", "saliency" };
  const GcvPyramids *pyramids = gcv_itti_get_pyramids (itti);
  GPtrArray *stages = g_ptr_array_new_with_free_func (g_free);

  for (gint i = GCV_FIRST_LEVEL; i < GCV_LEVELS; i++) {
    const GcvLevel *level = &pyramids->levels[i];
    const GcvMaps maps = { gcv_pyramid_level (pyramids, 0, i), NULL, GCV_FEATURE_PYRAMIDS,
      level->width, level->height, level->width, pyramids->pyramid_size };
    Stage *stage = download_stage (stream, &maps);

    g_snprintf (stage->name, sizeof stage->name, "level-%d", i);
    g_ptr_array_add (stages, stage);
  }
  for (gint i = 0; i < 2 * GCV_TIERS; i++) {
    Stage *stage = download_stage (stream, gcv_itti_get_maps (itti, i / 2, i % 2));

    g_snprintf (stage->name, sizeof stage->name, "%s%s", i % 2 ? "normalised-" : "", tiers[i / 2]);
    g_ptr_array_add (stages, stage);
  }
  return stages;
}

GPtrArray *
run_stages (GcvStream *stream, const GPtrArray *images, GcvFormat format, gdouble interval,
    const GcvIttiParams *params)
{
  const TestImage *first = images->pdata[0];
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autofree GcvItti *itti = gcv_itti_new (stream, arena, first->width, first->height);
  g_autoptr (GError) error = NULL;

  gcv_arena_check (arena, &error);
  g_assert_no_error (error);
  for (guint i = 0; i < images->len; i++) {
    const GcvFrame frame = test_image_to_frame (images->pdata[i], format, arena);

    gcv_itti_preprocess (itti, &frame, i == 0 ? -1 : interval);
    gcv_itti_predict (itti, params, NULL, 0);
    gcv_stream_wait (stream, &error);
    g_assert_no_error (error);
  }
  return download_stages (stream, itti);
}
