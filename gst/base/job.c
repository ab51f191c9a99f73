/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/job.h"

#include "gst/meta/analytics.h"
#include "gst/meta/geometry.h"
#include "gst/meta/overlay.h"

#include <glib/gi18n-lib.h>

#define REGION_ID_STEP (1 << 24)

static gboolean
apply_exposure (GstCudaVisionJob *job, GError **error)
{
  job->exposed = job->unexposed;
  return gcv_exposure_apply (job->exposure, job->stream, &job->exposed, job->restart, error);
}

static void
record_metering (GstCudaVisionJob *job)
{
  gcv_exposure_record (job->exposure, job->stream);
  job->metered = TRUE;
}

gboolean
gst_cuda_vision_job_expose (GstCudaVisionJob *job, GError **error)
{
  if (!job->metered) {
    if (!apply_exposure (job, error))
      return FALSE;
    record_metering (job);
  }
  job->frame = job->exposed;
  job->uses_exposure = TRUE;
  gst_cuda_vision_job_set_veto (job, gcv_exposure_get_veto (job->exposure));
  return TRUE;
}

GcvMatrix
gst_cuda_vision_job_get_placement (const GstCudaVisionJob *job)
{
  return gcv_matrix_shift (job->frame.origin_x, job->frame.origin_y);
}

gboolean
gst_cuda_vision_job_get_mask (
    GstCudaVisionJob *job, GcvMaskParams params, const GcvMask **mask, GError **error)
{
  const GstCudaVisionStill *still = job->mask->still;

  *mask = NULL;
  if (!job->mask->roi_type && !still) {
    gst_cuda_vision_mask_release (job->mask);
    return TRUE;
  }
  if (!job->mask->roi_type && params.aligns_corners) {
    params.width = gst_cuda_vision_still_get_frame (still)->width;
    params.height = gst_cuda_vision_still_get_frame (still)->height;
  }
  *mask =
      gst_cuda_vision_mask_paint (job->mask, job->stream, job->buffer, &job->frame, &params, error);
  return *mask != NULL;
}

gboolean
gst_cuda_vision_job_has_roi_type (const GstCudaVisionJob *job)
{
  return job->mask->roi_type != 0;
}

void
gst_cuda_vision_job_announce_regions (GstCudaVisionJob *job, const gchar *type)
{
  g_datalist_set_data (&job->state->coming_regions, type, job->element);
}

/* How many elements upstream can add regions. Unlike their regions, that is the same on every
 * frame. */
static gint
count_region_makers (GstBuffer *buffer)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (buffer);
  gint count = 0;

  for (gint i = 0; results && i < gst_structure_n_fields (results); i++) {
    const gchar *key = gst_structure_nth_field_name (results, i);

    count += gst_cuda_vision_results_find (results, "match", key) ||
        gst_cuda_vision_results_find (results, "saliency", key);
  }
  return count;
}

GstVideoRegionOfInterestMeta *
gst_cuda_vision_job_add_region (const GstCudaVisionJob *job, const gchar *type, gint id,
    GstVideoRectangle box, GcvMatrix placement, gfloat confidence)
{
  const GcvFrame *frame = &job->frame;
  guint unique = id + (guint) count_region_makers (job->buffer) * REGION_ID_STEP;

  if (!gst_cuda_vision_rectangle_transform (&box,
          gcv_matrix_multiply (gcv_matrix_shift (-frame->origin_x, -frame->origin_y), placement),
          frame->width, frame->height))
    return NULL;
  while (gst_buffer_get_video_region_of_interest_meta_id (job->buffer, (gint) unique))
    unique += REGION_ID_STEP;

  GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta (
      job->buffer, type, box.x + frame->origin_x, box.y + frame->origin_y, box.w, box.h);
  region->id = (gint) unique;
  gst_cuda_vision_analytics_add_region (
      job->element, job->buffer, region, confidence, job->running_time);
  return region;
}

const GcvMotion *
gst_cuda_vision_job_get_motion (GstCudaVisionJob *job, GError **error)
{
  if (!job->metered && !apply_exposure (job, error))
    return NULL;

  const GcvMotion *motion = gst_cuda_vision_motion_submit (
      job->motion, job->state, job->stream, &job->exposed, job->restart, error);
  /* Only now, so that it is launched with the algorithm and not by itself. */
  if (!job->metered)
    record_metering (job);
  return motion;
}

void
gst_cuda_vision_job_add_layer (GstCudaVisionJob *job, const GcvLayer *layer)
{
  GcvLayer sized = *layer;

  if (!sized.values || gcv_array_get_size (sized.values) == 0)
    return;
  if (sized.width == 0) {
    sized.width = job->frame.width;
    sized.height = job->frame.height;
  }
  if (!sized.placed) {
    sized.placed = TRUE;
    sized.transform = gcv_matrix_multiply (gst_cuda_vision_job_get_placement (job),
        gcv_matrix_scale (
            (gdouble) job->frame.width / sized.width, (gdouble) job->frame.height / sized.height));
  }
  gst_cuda_vision_layers_add (job->collecting
          ? gst_cuda_vision_buffer_ensure_overlay (job->buffer)->pending
          : job->state->layers,
      &sized);
}

void
gst_cuda_vision_job_set_veto (GstCudaVisionJob *job, const gboolean *flag)
{
  GcvVetoes *vetoes = &job->state->vetoes;

  g_return_if_fail (vetoes->count < GCV_MAX_VETOES);
  vetoes->flags[vetoes->count++] = flag;
}

void
gst_cuda_vision_job_post (const GstCudaVisionJob *job, GstStructure *structure)
{
  gst_structure_set (structure, "result-name", G_TYPE_STRING, job->result_name, "pts",
      GST_TYPE_CLOCK_TIME, GST_BUFFER_PTS (job->buffer), "running-time", GST_TYPE_CLOCK_TIME,
      job->running_time, NULL);
  gst_element_post_message (
      job->element, gst_message_new_element (GST_OBJECT (job->element), structure));
}

void
gst_cuda_vision_job_post_scalars (const GstCudaVisionJob *job)
{
  GstStructure *scalars =
      gst_structure_new_empty (GST_OBJECT_NAME (gst_element_get_factory (job->element)));

  for (gint i = 0; i < gst_structure_n_fields (job->result); i++) {
    const gchar *name = gst_structure_nth_field_name (job->result, i);
    const GValue *value = gst_structure_get_value (job->result, name);

    if (gst_cuda_vision_value_is_scalar (value))
      gst_structure_set_value (scalars, name, value);
  }
  gst_cuda_vision_job_post (job, scalars);
}

gboolean
gst_cuda_vision_job_keep_earlier_settings (const GstCudaVisionJob *job, GError **error)
{
  if (!g_error_matches (*error, GCV_ERROR, GCV_ERROR_INVALID))
    return FALSE;

  GST_ELEMENT_WARNING (job->element, LIBRARY, SETTINGS,
      (_ ("%s The earlier settings stay in force."), (*error)->message), (NULL));
  g_clear_error (error);
  return TRUE;
}

void
gst_cuda_vision_job_clear (GstCudaVisionJob *job)
{
  gst_cuda_vision_mapping_close (&job->mapping, NULL);
  if (job->paired)
    gst_cuda_vision_paired_frame_clear (job->paired);
  gst_clear_structure (&job->result);
  *job = (GstCudaVisionJob){ 0 };
}
