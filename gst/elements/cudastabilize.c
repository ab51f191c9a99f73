/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cudastabilize
 * @title: cudastabilize
 *
 * Takes the shake out of hand-held video, live or with a look ahead.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cudastabilize ! videoconvert ! autovideosink
 * ]|
 */
#include "cuda/motion/stabiliser.h"
#include "cuda/motion/tripod.h"
#include "gst/base/warper.h"
#include "gst/elements/elements.h"

#define DEFAULT_SMOOTHING 1.0
#define DEFAULT_MARGIN 0.05

typedef struct
{
  gdouble smoothing, margin;
  gint lookahead;
  gboolean tripod;
} Settings;

#define GST_TYPE_CUDA_STABILIZE (gst_cuda_stabilize_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaStabilize, gst_cuda_stabilize, GST, CUDA_STABILIZE, GstCudaVisionWarper)

struct _GstCudaStabilize
{
  GstCudaVisionWarper parent;

  /* From submitting to collecting. */
  const GcvMotion *motion;
  GcvTripod *tripod;
  GcvStabiliser stabiliser;
};

G_DEFINE_TYPE (GstCudaStabilize, gst_cuda_stabilize, GST_TYPE_CUDA_VISION_WARPER)
GST_ELEMENT_REGISTER_DEFINE (cudastabilize, "cudastabilize", GST_RANK_NONE, GST_TYPE_CUDA_STABILIZE)

static void
gst_cuda_stabilize_release (GstCudaVisionAnalyser *analyser)
{
  g_clear_pointer (&GST_CUDA_STABILIZE (analyser)->tripod, gcv_tripod_free);
}

static gboolean
gst_cuda_stabilize_submit (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaStabilize *self = GST_CUDA_STABILIZE (analyser);
  const Settings *settings = job->settings;

  if (!(self->motion = gst_cuda_vision_job_get_motion (job, error)))
    return FALSE;
  if (!settings->tripod) {
    gst_cuda_stabilize_release (analyser);
    return TRUE;
  }
  if (!self->tripod)
    self->tripod = gcv_tripod_new (job->stream, job->frame.width, job->frame.height, error);
  return self->tripod && gcv_tripod_submit (self->tripod, &job->frame, self->motion, error);
}

static gboolean
gst_cuda_stabilize_collect (GstCudaVisionAnalyser *analyser, GstCudaVisionJob *job, GError **error)
{
  GstCudaStabilize *self = GST_CUDA_STABILIZE (analyser);
  const Settings *settings = job->settings;
  const GcvCamera *camera = &self->motion->camera;
  GcvShakyFrame frame = { { settings->smoothing * gst_cuda_vision_video_info_guess_rate (job->info),
                              settings->margin, settings->tripod },
    job->frame.width, job->frame.height, !self->motion->follows || camera->cut,
    gcv_camera_get_matrix (camera), camera->found };

  if (self->tripod)
    gcv_tripod_collect (self->tripod, frame.starts_shot, &frame.step, &frame.found);
  gst_structure_set (job->result, "scene-cut", G_TYPE_BOOLEAN, camera->cut, NULL);
  gst_cuda_vision_warper_leave_note (GST_CUDA_VISION_WARPER (self), job, &frame);
  return TRUE;
}

static GcvMatrix
gst_cuda_stabilize_plan (GstCudaVisionWarper *warper, gconstpointer notes, gint count,
    const GstVideoInfo *output, GstStructure *result)
{
  const GcvShakyFrame *frame = notes;
  /* A crop meta may give the picture another size than the caps'. */
  const GcvMatrix to_input = gcv_matrix_multiply (
      gcv_stabiliser_next (&GST_CUDA_STABILIZE (warper)->stabiliser, notes, count),
      gcv_matrix_scale (
          (gdouble) frame->width / output->width, (gdouble) frame->height / output->height));
  const GcvMatrix transform = gcv_matrix_invert (to_input);

  gst_cuda_vision_result_set_numbers (result, "transform", transform.m, G_N_ELEMENTS (transform.m));
  return to_input;
}

static void
gst_cuda_stabilize_class_init (GstCudaStabilizeClass *klass)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  gst_cuda_vision_warper_class_set_algorithm (GST_CUDA_VISION_WARPER_CLASS (klass), "stabilize",
      sizeof (Settings), offsetof (Settings, lookahead), sizeof (GcvShakyFrame));
  gst_cuda_vision_analyser_class_add_setting (analyser_class, offsetof (Settings, smoothing),
      g_param_spec_double ("smoothing", "Smoothing",
          "The time over which the view follows the camera, in seconds, as far as the margin "
          "allows",
          0, 60, DEFAULT_SMOOTHING, 0));
  gst_cuda_vision_analyser_class_add_setting (analyser_class, offsetof (Settings, margin),
      g_param_spec_double ("margin", "Margin",
          "The share of the width and height that is cut off on each side, as room for the shake",
          0, 0.4, DEFAULT_MARGIN, 0));
  gst_cuda_vision_analyser_class_add_setting (analyser_class, offsetof (Settings, tripod),
      g_param_spec_boolean ("tripod", "Tripod", "Stay on the first view of each shot", FALSE, 0));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA stabiliser",
      "Filter/Effect/Video", "Takes the shake out of hand-held video", GST_CUDA_VISION_AUTHOR);
  analyser_class->submit = gst_cuda_stabilize_submit;
  analyser_class->collect = gst_cuda_stabilize_collect;
  analyser_class->release = gst_cuda_stabilize_release;
  GST_CUDA_VISION_WARPER_CLASS (klass)->plan = gst_cuda_stabilize_plan;
}

static void
gst_cuda_stabilize_init (GstCudaStabilize *self)
{
}
