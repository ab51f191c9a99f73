/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/flip.h"

#include "cuda/core/arena.h"
#include "cuda/core/transfer.h"
#include "cuda/flip/hdr.h"
#include "cuda/flip/scaler.h"
#include "cuda/flip/stages.h"
#include "cuda/flip/window.h"
#include "cuda/image/converter.h"

#include <glib/gi18n-lib.h>

/* What the host reads after the wait. */
typedef struct
{
  GcvFlipPooled pooled;
  GcvFlipExposures exposures;
  guint64 worst_windows[GCV_FLIP_WINDOW_SHARES];
} Report;

/* What is left of the work on the last reference. */
typedef enum
{
  KEPT_NOTHING,
  KEPT_FEATURES,
  KEPT_LIGHT,
} Kept;

struct _GcvFlip
{
  GcvStream *stream;
  const GcvFlipStages *stages;
  gint width, height;
  GcvFlipParams params;
  GcvFlipMask mask;

  GcvArena *arena;
  /* For the reference and the test. */
  GcvConverter converters[2];
  GcvFlipScaler scaler;
  GcvFlipFilterState filter;
  guint32 *translucent;
  /* Only on CUDA. */
  guint32 *cells;
  GcvFlipHistogram *fine_histogram;
  GcvFlipLuminance *luminance;
  GcvFlipExposures *exposures;
  Report *report;

  /* These are large, and taken when a comparison first needs them. */
  GcvArray *features;
  GcvArray *light[2];
  GcvArray *curves;

  /* Of the picture whose work is kept, and of the next test picture or 0. */
  guint64 reference_serial, test_serial;
  Kept kept;
  /* Of the comparison that was submitted. */
  gboolean is_hdr;
};

gdouble
gcv_flip_ppd_from_display (gdouble distance, gdouble display_width, gint display_pixels)
{
  return distance / display_width * display_pixels * G_PI / 180;
}

GcvFlip *
gcv_flip_new (GcvStream *stream, gint width, gint height, GError **error)
{
  const GcvFlipParams defaults = GCV_FLIP_PARAMS_INIT;

  if (!gcv_check_frame_size (width, height, error))
    return NULL;

  g_autoptr (GcvFlip) self = g_new0 (GcvFlip, 1);
  self->stream = stream;
  self->stages = GCV_STAGES (stream, gcv_flip_stages);
  self->width = width;
  self->height = height;

  GcvArena *arena = self->arena = gcv_arena_new (stream);
  self->filter.scratch = gcv_arena_array (arena, guint8, self->stages->get_scratch_size (stream));
  self->fine_histogram = gcv_arena_array (arena, GcvFlipHistogram, 1);
  self->luminance = gcv_arena_array (arena, GcvFlipLuminance, 1);
  self->exposures = gcv_arena_array (arena, GcvFlipExposures, 1);
  self->translucent = gcv_arena_array (arena, guint32, 1);
  self->report = gcv_arena_pinned (arena, Report, 1);
  if (gcv_stream_get_backend (stream) == GCV_BACKEND_CUDA) {
    self->cells = gcv_arena_array (arena, guint32,
        gcv_div_up (width, GCV_FLIP_FILTER_CELL) * gcv_div_up (height, GCV_FLIP_FILTER_CELL));
  }

  if (!gcv_arena_check (arena, error) || !gcv_flip_set_params (self, &defaults, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
gcv_flip_free (GcvFlip *self)
{
  gcv_array_clear (&self->features);
  gcv_array_clear (&self->light[0]);
  gcv_array_clear (&self->light[1]);
  gcv_array_clear (&self->curves);
  gcv_converter_clear (&self->converters[0]);
  gcv_converter_clear (&self->converters[1]);
  gcv_flip_scaler_clear (&self->scaler);
  gcv_arena_free (self->arena);
  g_free (self);
}

static gboolean
check_params (const GcvFlipParams *params, GError **error)
{
  const GcvFlipExposures *exposures = &params->exposures;

  if (!(params->ppd >= GCV_FLIP_MIN_PPD && params->ppd <= GCV_FLIP_MAX_PPD)) {
    gcv_refuse (error,
        _ ("The viewing conditions give %g pixels per degree, but FLIP needs %g to %g."),
        params->ppd, GCV_FLIP_MIN_PPD, GCV_FLIP_MAX_PPD);
    return FALSE;
  }
  if (!(fabsf (exposures->start) <= GCV_FLIP_EXPOSURE_LIMIT &&
          fabsf (exposures->stop) <= GCV_FLIP_EXPOSURE_LIMIT) ||
      exposures->count < 0 || exposures->count > GCV_FLIP_MAX_EXPOSURES) {
    gcv_refuse (error, _ ("There can be up to %d exposures, each within %g stops of 0."),
        GCV_FLIP_MAX_EXPOSURES, GCV_FLIP_EXPOSURE_LIMIT);
    return FALSE;
  }
  if (!params->auto_exposure && exposures->start > exposures->stop) {
    gcv_refuse (error, _ ("The start exposure (%g) is above the stop exposure (%g)."),
        exposures->start, exposures->stop);
    return FALSE;
  }
  return TRUE;
}

gboolean
gcv_flip_set_params (GcvFlip *self, const GcvFlipParams *params, GError **error)
{
  if (!check_params (params, error))
    return FALSE;

  if (params->ppd != self->params.ppd) {
    gcv_flip_taps_init (&self->filter.taps, params->ppd);
    gcv_array_clear (&self->features);
    self->kept = KEPT_NOTHING;
    if (self->stages->prepare)
      self->stages->prepare (self->stream, &self->filter);
    if (!gcv_stream_wait (self->stream, error))
      return FALSE;
  }
  self->params = *params;
  return TRUE;
}

void
gcv_flip_set_mask (GcvFlip *self, const GcvFrame *mask)
{
  self->mask = mask ? (GcvFlipMask){ mask->components[0].data, mask->components[0].stride,
    mask->width, mask->height }
                    : (GcvFlipMask){ 0 };
}

void
gcv_flip_name_test (GcvFlip *self, guint64 serial)
{
  self->test_serial = serial;
}

void
gcv_flip_result_clear (GcvFlipResult *result)
{
  gcv_array_clear (&result->map);
  gcv_array_clear (&result->histogram);
}

static gboolean
ensure_floats (GcvFlip *self, GcvArray **array, gint rows, gint columns, GError **error)
{
  if (!*array)
    *array = gcv_array_new (self->stream, GCV_TYPE_F32, rows, columns, error);
  return *array != NULL;
}

static gboolean
ensure_hdr_memory (GcvFlip *self, GError **error)
{
  if (!self->curves) {
    g_autofree GcvFlipCurves *curves = g_new (GcvFlipCurves, 1);

    gcv_flip_curves_init (curves);
    self->curves = gcv_array_new_from_host (
        self->stream, GCV_TYPE_F32, sizeof *curves / sizeof (gfloat), 0, curves, error);
  }
  return self->curves &&
      ensure_floats (self, &self->light[0], 3 * self->height, self->width, error) &&
      ensure_floats (self, &self->light[1], 3 * self->height, self->width, error);
}

static void
measure_luminance (GcvFlip *self, const gfloat *reference)
{
  gcv_stream_fill (self->stream, self->luminance, 0, sizeof *self->luminance / sizeof (guint32));
  self->stages->measure_luminance (
      self->stream, reference, self->width * self->height, self->luminance);
}

static void
set_linear_pictures (GcvFlip *self, GcvFlipTask *task, const gfloat *reference, const gfloat *test)
{
  self->stages->choose_exposures (self->stream, &self->params, self->luminance, self->exposures);
  gcv_stream_copy (
      self->stream, &self->report->exposures, self->exposures, sizeof *self->exposures);
  task->exposures = self->exposures;
  task->linear[0] = reference;
  task->linear[1] = test;
  task->tone_mapper = self->params.tone_mapper;
}

static gboolean
set_hdr_frames (GcvFlip *self, GcvFlipTask *task, const GcvFrame *reference, const GcvFrame *test,
    GError **error)
{
  if (!ensure_hdr_memory (self, error))
    return FALSE;

  if (self->kept != KEPT_LIGHT) {
    self->stages->linearise (self->stream, self->curves->data, reference, self->light[0]->data);
    measure_luminance (self, self->light[0]->data);
    self->kept = KEPT_LIGHT;
  }
  self->stages->linearise (self->stream, self->curves->data, test, self->light[1]->data);
  set_linear_pictures (self, task, self->light[0]->data, self->light[1]->data);
  return TRUE;
}

/* Keeping features costs more than comparing once, so it waits until a picture comes back.
 * Without the memory for them, the result is the same and takes longer. */
static void
use_kept_features (GcvFlip *self, GcvFlipTask *task, guint64 test_serial)
{
  if (!self->features) {
    const gsize count =
        self->stages->count_features (self->stream, &self->filter.taps, self->width, self->height);

    self->features = gcv_array_new (self->stream, GCV_TYPE_F32, (gint) count, 0, NULL);
  }
  if (!self->features)
    return;

  task->features = self->features->data;
  if (self->kept != KEPT_FEATURES) {
    task->mode = GCV_FLIP_KEEP_FEATURES;
    self->stages->filter (self->stream, &self->filter, task);
    self->kept = KEPT_FEATURES;
  }
  if (test_serial != 0)
    self->reference_serial = test_serial;
  task->mode = test_serial != 0 ? GCV_FLIP_COMPARE_AND_KEEP : GCV_FLIP_COMPARE_WITH_FEATURES;
  task->frames[0] = task->frames[1];
}

/* Rounding to levels must not take a value past the extremes, which are exact. */
static void
read_pooled (const GcvFlipPooled *pooled, GcvFlipResult *result)
{
  const gdouble mean = (gdouble) pooled->sum / GCV_FLIP_LEVELS / pooled->pixels;

  result->min = pooled->min;
  result->max = pooled->max;
  result->mean = CLAMP (mean, result->min, result->max);
  for (gint i = 0; i < 3; i++) {
    const gdouble quartile = pooled->sum ? (gdouble) pooled->quartiles[i] / GCV_FLIP_LEVELS : 0;

    result->weighted_quartiles[i] = CLAMP (quartile, result->min, result->max);
  }
}

/* So that a window is half a degree wide. */
static gint
get_cell_side (const GcvFlip *self)
{
  return MAX ((gint) lround (self->params.ppd / 2 / GCV_FLIP_WINDOW_CELLS), 1);
}

static void
read_worst_window (const GcvFlip *self, GcvFlipResult *result)
{
  const gint cell = get_cell_side (self);
  guint64 key = 0;

  for (gint i = 0; i < GCV_FLIP_WINDOW_SHARES; i++)
    key = MAX (key, self->report->worst_windows[i]);

  const gint column = (guint16) ~key, row = (guint16) (~key >> 16);
  result->local_mean = MIN (gcv_bits_float (key >> 32), result->max);
  result->local_x = column * cell + gcv_flip_window_side (self->width, cell, column) / 2.0;
  result->local_y = row * cell + gcv_flip_window_side (self->height, cell, row) / 2.0;
}

static gboolean
give_up (GcvFlip *self, GcvFlipResult *result)
{
  gcv_stream_discard (self->stream);
  gcv_flip_result_clear (result);
  self->kept = KEPT_NOTHING;
  return FALSE;
}

static gboolean
submit_task (GcvFlip *self, GcvFlipTask *task, GcvFlipResult *result, GError **error)
{
  *result = (GcvFlipResult){ 0 };
  if (ensure_floats (self, &result->map, self->height, self->width, error))
    result->histogram =
        gcv_array_new (self->stream, GCV_TYPE_U32, GCV_FLIP_HISTOGRAM_BINS, 0, error);

  if (result->histogram) {
    task->map = result->map->data;
    task->cells =
        get_cell_side (self) == GCV_FLIP_FILTER_CELL && !task->exposures ? self->cells : NULL;
    task->pooling =
        (GcvFlipPooling){ self->fine_histogram, result->histogram->data, &self->report->pooled };
    self->stages->filter (self->stream, &self->filter, task);
    self->stages->find_worst_window (self->stream,
        &(GcvFlipWindows){ task->map, self->width, self->height, get_cell_side (self), task->cells,
            self->report->worst_windows });
  }
  self->is_hdr = task->exposures != NULL;
  return (result->histogram && gcv_stream_submit (self->stream, error)) || give_up (self, result);
}

gboolean
gcv_flip_collect (GcvFlip *self, GcvFlipResult *result, GError **error)
{
  if (!gcv_stream_wait (self->stream, error))
    return give_up (self, result);
  if (self->report->pooled.pixels == 0) {
    gcv_refuse (
        error, _ ("The mask leaves out every pixel. What is to be compared must be white."));
    return give_up (self, result);
  }

  read_pooled (&self->report->pooled, result);
  read_worst_window (self, result);
  if (self->is_hdr)
    result->exposures = self->report->exposures;
  return TRUE;
}

static gboolean
is_light (const GcvFrame *frame)
{
  return gcv_transfer_is_hdr (frame->transfer) || frame->transfer == GCV_TRANSFER_LINEAR;
}

gboolean
gcv_flip_submit (GcvFlip *self, const GcvFrame *reference, guint64 reference_serial,
    const GcvFrame *test, GcvFlipResult *result, GError **error)
{
  const gboolean repeated = reference_serial != 0 && reference_serial == self->reference_serial;
  const guint64 test_serial = self->test_serial;
  GcvFlipTask task = { .width = self->width,
    .height = self->height,
    .frames = { *reference, *test },
    .mask = self->mask };
  GcvFrame *frames = task.frames;

  g_return_val_if_fail (
      reference->width == self->width && reference->height == self->height, FALSE);

  self->test_serial = 0;
  if (!gcv_flip_scaler_fit (&self->scaler, self->stream, &frames[1], reference, error))
    return FALSE;

  self->reference_serial = reference_serial;
  if (!repeated)
    self->kept = KEPT_NOTHING;
  if (gcv_frame_has_alpha (reference) || gcv_frame_has_alpha (test)) {
    task.translucent = self->translucent;
    gcv_stream_fill (self->stream, task.translucent, 0, 1);
    self->stages->find_translucency (self->stream, &task);
  }

  if (is_light (reference) || is_light (test)) {
    return set_hdr_frames (self, &task, &frames[0], &frames[1], error) &&
        submit_task (self, &task, result, error);
  }

  for (gint i = 0; i < 2; i++) {
    if (!gcv_converter_to_srgb (
            &self->converters[i], self->stream, &frames[i], GCV_FORMAT_ARGB64, error))
      return FALSE;
  }
  if ((repeated || test_serial != 0) && !task.translucent && !task.mask.data)
    use_kept_features (self, &task, test_serial);
  return submit_task (self, &task, result, error);
}

gboolean
gcv_flip_compare_linear (GcvFlip *self, const gfloat *reference, const gfloat *test,
    GcvFlipResult *result, GError **error)
{
  GcvFlipTask task = { .width = self->width, .height = self->height, .mask = self->mask };

  self->kept = KEPT_NOTHING;
  if (self->params.auto_exposure)
    measure_luminance (self, reference);
  set_linear_pictures (self, &task, reference, test);
  return submit_task (self, &task, result, error) && gcv_flip_collect (self, result, error);
}
