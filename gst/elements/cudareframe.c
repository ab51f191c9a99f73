/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cudareframe
 * @title: cudareframe
 *
 * Crops video to another shape, with a window that follows the attention that a cudasaliency before
 * it predicts. See docs/cudareframe.md.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cudasaliency overlay=none ! cudareframe ! videoconvert ! autovideosink
 * ]|
 */
#include "cuda/saliency/crop/window.h"
#include "gst/base/warper.h"
#include "gst/elements/cudasaliency.h"
#include "gst/elements/elements.h"
#include "gst/meta/geometry.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  gint aspect[2];
  gdouble dead_zone, smoothing;
  gint lookahead;
} Settings;

#define GST_TYPE_CUDA_REFRAME (gst_cuda_reframe_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaReframe, gst_cuda_reframe, GST, CUDA_REFRAME, GstCudaVisionWarper)

struct _GstCudaReframe
{
  GstCudaVisionWarper parent;

  GcvCropper cropper;
  /* Of the output, and 0 before it has caps: its size, its shape as displayed, and the aspect-ratio
   * that it was chosen for. */
  gint width, height;
  gdouble shape, asked_shape;
};

G_DEFINE_TYPE (GstCudaReframe, gst_cuda_reframe, GST_TYPE_CUDA_VISION_WARPER)
GST_ELEMENT_REGISTER_DEFINE (cudareframe, "cudareframe", GST_RANK_NONE, GST_TYPE_CUDA_REFRAME)
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cuda_reframe_parent_class)

static GstCaps *
gst_cuda_reframe_transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) other = gst_caps_copy (caps);

  gst_caps_set_simple (other, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height",
      GST_TYPE_INT_RANGE, 1, G_MAXINT, NULL);
  for (guint i = 0; i < gst_caps_get_size (other); i++)
    gst_structure_remove_field (gst_caps_get_structure (other, i), "pixel-aspect-ratio");
  return filter ? gst_caps_intersect_full (filter, other, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&other);
}

static gdouble
get_asked_shape (GstCudaReframe *self)
{
  gint width, height;

  g_object_get (self, "aspect-ratio", &width, &height, NULL);
  return (gdouble) width / height;
}

static gdouble
get_pixel_shape (const GstStructure *structure)
{
  gint width = 1, height = 1;

  gst_structure_get_fraction (structure, "pixel-aspect-ratio", &width, &height);
  return width > 0 ? (gdouble) width / height : 1;
}

/* Returns the side that @structure allows nearest to @wanted. */
static gint
find_side (const GstStructure *structure, const gchar *name, gint wanted)
{
  g_autoptr (GstStructure) copy = gst_structure_copy (structure);

  gst_structure_fixate_field_nearest_int (copy, name, wanted);
  gst_structure_fixate_field (copy, name);
  gst_structure_get_int (copy, name, &wanted);
  return wanted;
}

/* Square pixels, and the size that it has had, or else that of the largest window. */
static GstCaps *
gst_cuda_reframe_fixate_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *other)
{
  GstCudaReframe *self = GST_CUDA_REFRAME (transform);
  const GstStructure *input = gst_caps_get_structure (caps, 0);
  const gdouble shape = get_asked_shape (self);
  gint width = 1, height = 1;

  other = gst_caps_make_writable (gst_caps_truncate (other));
  if (direction != GST_PAD_SINK || gst_caps_is_empty (other))
    return gst_caps_fixate (other);

  GstStructure *output = gst_caps_get_structure (other, 0);
  if (gst_structure_has_field (output, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction (output, "pixel-aspect-ratio", 1, 1);
  else
    gst_structure_set (output, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
  gst_structure_get_int (input, "width", &width);
  gst_structure_get_int (input, "height", &height);

  const gdouble aspect = shape / get_pixel_shape (output);
  const gdouble tallest = width * get_pixel_shape (input) / shape;
  const gboolean keeps = self->width > 0 && shape == self->asked_shape;
  height = find_side (output, "height",
      keeps                  ? self->height
          : tallest < height ? gcv_even_length (tallest)
                             : height);

  const gint wanted =
      keeps && height == self->height ? self->width : gcv_even_length (height * aspect);
  width = find_side (output, "width", wanted);
  if (width != wanted)
    height = find_side (output, "height", gcv_even_length (width / aspect));
  gst_structure_set (output, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
  return gst_caps_fixate (other);
}

static gboolean
gst_cuda_reframe_set_caps (GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
  GstCudaReframe *self = GST_CUDA_REFRAME (transform);
  const GstStructure *structure = gst_caps_get_structure (output, 0);

  if (!PARENT_CLASS->set_caps (transform, input, output))
    return FALSE;
  gst_structure_get_int (structure, "width", &self->width);
  gst_structure_get_int (structure, "height", &self->height);
  self->shape = get_pixel_shape (structure) * self->width / self->height;
  self->asked_shape = get_asked_shape (self);
  return TRUE;
}

static gboolean
gst_cuda_reframe_stop (GstBaseTransform *transform)
{
  GST_CUDA_REFRAME (transform)->width = 0;
  return PARENT_CLASS->stop (transform);
}

static void
gst_cuda_reframe_setting_written (
    GstCudaVisionAnalyser *analyser, gpointer settings, GParamSpec *pspec)
{
  if (g_str_equal (pspec->name, "aspect-ratio"))
    gst_pad_mark_reconfigure (GST_BASE_TRANSFORM_SRC_PAD (analyser));
}

static gboolean
gst_cuda_reframe_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  return TRUE;
}

static void
gst_cuda_reframe_release (GstCudaVisionAnalyser *analyser)
{
}

static gboolean
read_profile (const GstCudaVisionJob *job, GcvProfile *profile, GError **error)
{
  const GstStructure *saliency = gst_cuda_vision_results_find (
      gst_cuda_vision_buffer_get_results (job->buffer), "saliency", NULL);
  const gint size[] = { job->frame.width, job->frame.height };
  g_autoptr (GBytes) bytes = NULL;
  gint analysed[2];
  GcvMatrix placement;

  if (!saliency ||
      !gst_structure_get (saliency, GST_CUDA_SALIENCY_PROFILE, G_TYPE_BYTES, &bytes, "width",
          G_TYPE_INT, &analysed[0], "height", G_TYPE_INT, &analysed[1], NULL)) {
    return gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        _ ("cudareframe needs a cudasaliency before it, as in \"cudasaliency overlay=none ! "
           "cudareframe\""));
  }
  if (!gst_cuda_vision_result_get_placement (saliency, &placement)) {
    return gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "%s",
        gst_cuda_vision_describe_lost_geometry ());
  }

  placement =
      gcv_matrix_multiply (gcv_matrix_invert (gst_cuda_vision_job_get_placement (job)), placement);
  *profile = gcv_profile_transform (g_bytes_get_data (bytes, NULL), placement, analysed, size);
  if (job->restart)
    profile->interval = -1;
  return TRUE;
}

static gboolean
gst_cuda_reframe_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaReframe *self = GST_CUDA_REFRAME (analyser);
  const Settings *settings = job->settings;
  const GcvWindowParams params = { { job->frame.width, job->frame.height },
    self->shape * job->info->par_d / job->info->par_n, .dead_zone = settings->dead_zone,
    .smoothing = settings->smoothing };
  GcvProfile profile;

  if (!read_profile (job, &profile, error))
    return FALSE;

  const GcvScoredFrame frame = gcv_cropper_score (&self->cropper, &profile, &params);
  gst_cuda_vision_warper_leave_note (GST_CUDA_VISION_WARPER (self), job, &frame);
  return TRUE;
}

static GcvMatrix
gst_cuda_reframe_plan (GstCudaVisionWarper *warper, gconstpointer notes, gint count,
    const GstVideoInfo *output, GstStructure *result)
{
  const GcvWindow window = gcv_cropper_place (&GST_CUDA_REFRAME (warper)->cropper, notes, count);

  gst_structure_set (result, "crop-x", G_TYPE_DOUBLE, window.origin[0], "crop-y", G_TYPE_DOUBLE,
      window.origin[1], "crop-width", G_TYPE_DOUBLE, window.size[0], "crop-height", G_TYPE_DOUBLE,
      window.size[1], NULL);
  return gcv_matrix_multiply (gcv_matrix_shift (window.origin[0], window.origin[1]),
      gcv_matrix_scale (window.size[0] / output->width, window.size[1] / output->height));
}

static void
gst_cuda_reframe_class_init (GstCudaReframeClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_cuda_vision_warper_class_set_algorithm (GST_CUDA_VISION_WARPER_CLASS (klass), "reframe",
      sizeof (Settings), offsetof (Settings, lookahead), sizeof (GcvScoredFrame));
  gst_cuda_vision_analyser_class_add_setting (analyser_class, offsetof (Settings, aspect),
      gst_param_spec_fraction ("aspect-ratio", "Aspect ratio",
          "The output's width over its height, as displayed, unless downstream asks for both", 1,
          100, 100, 1, 9, 16, 0));
  gst_cuda_vision_analyser_class_add_setting (analyser_class, offsetof (Settings, dead_zone),
      g_param_spec_double ("dead-zone", "Dead zone",
          "How far attention may stray before the window moves, as a share of the window", 0, 0.5,
          gcv_saliency_defaults.crop_dead_zone, 0));
  gst_cuda_vision_analyser_class_add_setting (analyser_class, offsetof (Settings, smoothing),
      g_param_spec_double ("smoothing", "Smoothing",
          "The time constant of the window's movement, in seconds (0: it jumps)", 0, 60,
          gcv_saliency_defaults.crop_smoothing, 0));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA reframer",
      "Filter/Effect/Video", "Crops video to another shape, following the viewer's attention",
      GST_CUDA_VISION_AUTHOR);
  transform_class->transform_caps = gst_cuda_reframe_transform_caps;
  transform_class->fixate_caps = gst_cuda_reframe_fixate_caps;
  transform_class->set_caps = gst_cuda_reframe_set_caps;
  transform_class->stop = gst_cuda_reframe_stop;
  analyser_class->reads_coded_frames = TRUE;
  analyser_class->submit = gst_cuda_reframe_submit;
  analyser_class->collect = gst_cuda_reframe_collect;
  analyser_class->release = gst_cuda_reframe_release;
  analyser_class->setting_written = gst_cuda_reframe_setting_written;
  GST_CUDA_VISION_WARPER_CLASS (klass)->plan = gst_cuda_reframe_plan;
}

static void
gst_cuda_reframe_init (GstCudaReframe *self)
{
}
