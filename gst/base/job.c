/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/job.h"

#include "gst/meta/overlay.h"

#include <glib/gi18n-lib.h>

const GcvMotion *
gst_cuda_vision_job_get_motion (GstCudaVisionJob *job, GError **error)
{
  return gst_cuda_vision_motion_submit (
      job->motion, job->state, job->stream, &job->frame, job->restart, error);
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
