/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cudasuperpixel
 * @title: cudasuperpixel
 *
 * Divides each frame into superpixels that follow the things they cover, and follows objects from
 * their masks on one frame.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cudasuperpixel count=500 ! videoconvert ! autovideosink
 * ]|
 */
#include "cuda/superpixel/superpixel.h"
#include "gst/base/analyser.h"
#include "gst/elements/cudasuperpixel-objects.h"
#include "gst/elements/elements.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_superpixel_debug

#define DEFAULT_BORDER_COLOUR 0xb0ffffff
#define MAX_BORDER_WIDTH 16
#define OPAQUE 0xff000000
#define OBJECT_TINT 0x60000000

enum
{
  OVERLAY_BORDERS = 1 << 0,
  OVERLAY_MEAN = 1 << 1,
  OVERLAY_IDS = 1 << 2,
  OVERLAY_OBJECTS = 1 << 3,
  OVERLAY_MATTE = 1 << 4,
};

typedef struct
{
  GcvSuperpixelParams params;
  guint border_colour;
  gint border_width;
  gchar *objects_location;
  /* So that setting the same name again starts again. */
  guint location_writes;
  gboolean matte_alpha;
} Settings;

#define GST_TYPE_CUDA_SUPERPIXEL (gst_cuda_superpixel_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaSuperpixel, gst_cuda_superpixel, GST, CUDA_SUPERPIXEL, GstCudaVisionAnalyser)

struct _GstCudaSuperpixel
{
  GstCudaVisionAnalyser parent;

  GcvSuperpixel *superpixel;
  /* From submitting to collecting. */
  GcvSuperpixelResult result;
  /* Outlives @superpixel, so that a stream never uses an id twice. 0 before the first frame. */
  gint64 next_id;
  /* Of the frame in hand and the one before: the area of its mask, or -1 without one. */
  gint mask_area, last_mask_area;
  gboolean warned_of_count;
  GstCudaSuperpixelObjects objects;
};

GST_CUDA_VISION_DEFINE_FLAGS (GstCudaSuperpixelOverlay, gst_cuda_superpixel_overlay,
    { 0, "Nothing", "none" }, { OVERLAY_BORDERS, "The borders between superpixels", "borders" },
    { OVERLAY_MEAN, "Each superpixel in its mean colour", "mean" },
    { OVERLAY_IDS, "Each superpixel in a colour that lasts as long as its id", "ids" },
    { OVERLAY_OBJECTS, "A tint and an outline on each object", "objects" },
    { OVERLAY_MATTE, "The objects white on black, or in the alpha channel", "matte" })

G_DEFINE_TYPE (GstCudaSuperpixel, gst_cuda_superpixel, GST_TYPE_CUDA_VISION_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE (
    cudasuperpixel, "cudasuperpixel", GST_RANK_NONE, GST_TYPE_CUDA_SUPERPIXEL);

/* Warns once for each stretch of frames on which the count is too high. */
static void
check_count (GstCudaSuperpixel *self, const GcvFrame *frame, gint count)
{
  const gint most = gcv_superpixel_get_max_count (frame->width, frame->height);

  if (count > most && !self->warned_of_count) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        (_ ("A frame of %dx%d pixels cannot hold %d superpixels, so count is lowered to %d."),
            frame->width, frame->height, count, most),
        (NULL));
  }
  self->warned_of_count = count > most;
}

/* Why the frame shares no id with the one before, or NULL if it does or was never meant to. */
static const gchar *
cut_reason (GstCudaSuperpixel *self, const GstCudaVisionJob *job, GcvSuperpixelStart start)
{
  const Settings *settings = job->settings;

  if (start == GCV_SUPERPIXEL_WARM_START || !settings->params.temporal || self->next_id == 0 ||
      self->mask_area == 0)
    return NULL;
  if (start == GCV_SUPERPIXEL_SCENE_CUT)
    return "content";
  if (job->restart)
    return "stream";
  return self->last_mask_area == 0 || (self->last_mask_area < 0) != (self->mask_area < 0) ? "mask"
                                                                                          : "count";
}

static void
add_layers (const GstCudaSuperpixel *self, GstCudaVisionJob *job)
{
  const Settings *settings = job->settings;
  const GcvSuperpixelResult *result = &self->result;
  GcvArray *objects = gst_cuda_superpixel_objects_get_labels (&self->objects, job);
  const struct
  {
    guint flag;
    GcvLayer layer;
  } layers[] = {
    { OVERLAY_MEAN,
        { GCV_LAYER_REGION_COLOURS, result->labels, result->regions, .colour = OPAQUE } },
    { OVERLAY_IDS, { GCV_LAYER_ID_COLOURS, result->labels, result->ids, .colour = OPAQUE } },
    { OVERLAY_MATTE,
        { settings->matte_alpha ? GCV_LAYER_ALPHA_MATTE : GCV_LAYER_MATTE, objects,
            .colour = OPAQUE } },
    { OVERLAY_OBJECTS,
        { GCV_LAYER_OBJECTS, objects, .colour = OBJECT_TINT,
            .line_width = (gfloat) settings->border_width } },
    { OVERLAY_BORDERS,
        { GCV_LAYER_BORDERS, result->labels, .colour = settings->border_colour,
            .line_width = (gfloat) settings->border_width,
            .dark_on_light = settings->border_colour == DEFAULT_BORDER_COLOUR } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (layers); i++) {
    if (job->overlay & layers[i].flag)
      gst_cuda_vision_job_add_layer (job, &layers[i].layer);
  }
}

static gboolean
gst_cuda_superpixel_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaSuperpixel *self = GST_CUDA_SUPERPIXEL (analyser);
  const Settings *settings = job->settings;
  const GcvMotion *motion = NULL;
  /* Each piece takes a superpixel, so specks would use up the count. */
  const GcvMaskParams mask_params = { job->frame.width, job->frame.height,
    .min_piece = GCV_SUPERPIXEL_MIN_AREA };
  const GcvMask *mask;

  if (!gst_cuda_vision_job_get_mask (job, mask_params, &mask, error))
    return FALSE;
  if ((settings->params.temporal || settings->objects_location) &&
      !(motion = gst_cuda_vision_job_get_motion (job, error)))
    return FALSE;
  if (!gst_cuda_vision_job_expose (job, error))
    return FALSE;
  if (!self->superpixel)
    self->superpixel = gcv_superpixel_new (job->stream, self->next_id);
  if (job->restart)
    gcv_superpixel_restart (self->superpixel);
  gcv_superpixel_set_mask (self->superpixel, mask);
  self->mask_area = mask ? mask->area : -1;
  check_count (self, &job->frame, settings->params.count);
  if (!gst_cuda_superpixel_objects_submit (&self->objects, job, motion, mask,
          settings->objects_location, settings->location_writes, error) ||
      !gcv_superpixel_submit (
          self->superpixel, &job->frame, motion, &settings->params, &self->result, error) ||
      !gst_cuda_superpixel_objects_join (&self->objects, job, error))
    return FALSE;

  if (self->result.pending_cut)
    gst_cuda_vision_job_set_veto (job, self->result.pending_cut);
  add_layers (self, job);
  return TRUE;
}

static gboolean
gst_cuda_superpixel_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaSuperpixel *self = GST_CUDA_SUPERPIXEL (analyser);
  GcvSuperpixelResult *result = &self->result;

  if (!gcv_superpixel_collect (self->superpixel, result, error))
    return FALSE;
  job->state->vetoed |= result->start == GCV_SUPERPIXEL_SCENE_CUT;
  GST_LOG_OBJECT (
      self, "%d superpixels, cut %d", result->count, result->start == GCV_SUPERPIXEL_SCENE_CUT);

  const gchar *reason = cut_reason (self, job, result->start);
  if (reason) {
    gst_cuda_vision_job_post (
        job, gst_structure_new ("cudasuperpixel-scene-cut", "reason", G_TYPE_STRING, reason, NULL));
  }
  self->next_id = result->next_id;
  self->last_mask_area = self->mask_area;

  gst_structure_set (job->result, "count", G_TYPE_INT, result->count, "scene-cut", G_TYPE_BOOLEAN,
      reason != NULL, NULL);
  gst_cuda_vision_result_set_array (job->result, "labels", result->labels);
  gst_cuda_vision_result_set_array (job->result, "regions", result->regions);
  gst_cuda_vision_result_set_array (job->result, "ids", result->ids);
  gst_cuda_vision_result_set_array (job->result, "neighbours", result->neighbours);
  gst_cuda_vision_result_set_array (job->result, "parents", result->parents);
  gst_cuda_vision_result_set_array (job->result, "motion", result->motion);
  gst_cuda_superpixel_objects_collect (&self->objects, job);
  add_layers (self, job);
  gcv_superpixel_result_clear (result);
  return TRUE;
}

static void
gst_cuda_superpixel_release (GstCudaVisionAnalyser *analyser)
{
  gst_cuda_superpixel_objects_release (&GST_CUDA_SUPERPIXEL (analyser)->objects);
  gcv_superpixel_result_clear (&GST_CUDA_SUPERPIXEL (analyser)->result);
  g_clear_pointer (&GST_CUDA_SUPERPIXEL (analyser)->superpixel, gcv_superpixel_free);
}

static gboolean
gst_cuda_superpixel_start (GstBaseTransform *transform)
{
  GstCudaSuperpixel *self = GST_CUDA_SUPERPIXEL (transform);

  self->next_id = 0;
  self->warned_of_count = FALSE;
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_superpixel_parent_class)->start (transform);
}

static gboolean
gst_cuda_superpixel_stop (GstBaseTransform *transform)
{
  gst_cuda_superpixel_objects_clear (&GST_CUDA_SUPERPIXEL (transform)->objects);
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_superpixel_parent_class)->stop (transform);
}

static void
gst_cuda_superpixel_setting_written (
    GstCudaVisionAnalyser *analyser, gpointer settings, GParamSpec *pspec)
{
  ((Settings *) settings)->location_writes += g_str_equal (pspec->name, "objects-location");
}

static void
add_settings (GstCudaVisionAnalyserClass *klass)
{
  const GcvSuperpixelParams defaults = GCV_SUPERPIXEL_PARAMS_DEFAULT;

  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, params.count),
      g_param_spec_int ("count", "Count",
          "How many superpixels to make; at most one for every 16 pixels", 1, G_MAXINT,
          defaults.count, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, params.smoothness),
      g_param_spec_double ("smoothness", "Smoothness",
          "The Potts weight. Larger gives smoother borders", 0, 1000, defaults.smoothness, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, params.colour_sigma),
      g_param_spec_double ("colour-sigma", "Colour sigma",
          "The spread of colour within a superpixel, as a share of the range of lightness. Larger "
          "gives more regular shapes",
          0.001, 1, defaults.colour_sigma, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, params.alpha),
      g_param_spec_double ("alpha", "Alpha",
          "Hysteresis of merges (no unit). Larger gives fewer merges and splits, and ids that last "
          "longer",
          0.01, 100, defaults.alpha, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, params.split_merge),
      g_param_spec_boolean ("split-merge", "Split and merge",
          "Give detail small superpixels and plain areas large ones", defaults.split_merge, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, params.temporal),
      g_param_spec_boolean ("temporal", "Temporal",
          "Start each frame from the last, so that ids last. Otherwise every frame is a still",
          defaults.temporal, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, border_colour),
      g_param_spec_uint ("border-colour", "Border colour",
          "As 0xAARRGGBB. The default turns black on light pixels", 0, G_MAXUINT32,
          DEFAULT_BORDER_COLOUR, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, border_width),
      g_param_spec_int ("border-width", "Border width", "In pixels (0: grows with the frame)", 0,
          MAX_BORDER_WIDTH, 0, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, objects_location),
      g_param_spec_string ("objects-location", "Objects location",
          "A picture of the objects to follow from the next frame on, each in one colour on black",
          NULL, 0));
  gst_cuda_vision_analyser_class_add_setting (klass, offsetof (Settings, matte_alpha),
      g_param_spec_boolean ("matte-alpha", "Matte in alpha",
          "Put the matte into the alpha channel if the format has one", TRUE, 0));
}

static void
gst_cuda_superpixel_class_init (GstCudaSuperpixelClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  gst_cuda_vision_analyser_class_set_algorithm (analyser_class, "superpixel",
      gst_cuda_superpixel_overlay_get_type (), OVERLAY_BORDERS, sizeof (Settings));
  add_settings (analyser_class);
  gst_cuda_vision_analyser_class_add_mask (analyser_class);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA superpixels",
      "Filter/Analyzer/Video", "Divides frames into superpixels that follow the things they cover",
      GST_CUDA_VISION_AUTHOR);
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_cuda_superpixel_start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cuda_superpixel_stop;
  analyser_class->setting_written = gst_cuda_superpixel_setting_written;
  analyser_class->submit = gst_cuda_superpixel_submit;
  analyser_class->collect = gst_cuda_superpixel_collect;
  analyser_class->release = gst_cuda_superpixel_release;
}

static void
gst_cuda_superpixel_init (GstCudaSuperpixel *self)
{
}
