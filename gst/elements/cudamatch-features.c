/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/cudamatch-features.h"

#include <glib/gi18n-lib.h>

#include "gst/elements/cudasift.h"

#define GST_CAT_DEFAULT gst_cuda_vision_match_debug

/* A cudasift's result, with the settings that made it. */
typedef struct
{
  GcvArray *keypoints, *descriptors;
  const GcvSiftParams *params;
  gint width, height;
  const gint *pending_count;
} Found;

static gboolean
find_features (const GstStructure *results, Found *found)
{
  const GstStructure *result = gst_cuda_vision_results_find (results, "sift", NULL);
  const GValue *params = result ? gst_structure_get_value (result, "params") : NULL;

  if (!params || !G_VALUE_HOLDS (params, G_TYPE_BYTES))
    return FALSE;
  *found = (Found){ .keypoints = gst_cuda_vision_result_get_array (result, "keypoints"),
    .descriptors = gst_cuda_vision_result_get_array (result, "descriptors"),
    .params = g_bytes_get_region (g_value_get_boxed (params), sizeof (GcvSiftParams), 0, 1) };
  gst_structure_get (
      result, "width", G_TYPE_INT, &found->width, "height", G_TYPE_INT, &found->height, NULL);
  return found->keypoints && found->descriptors && found->params;
}

static gboolean
import_features (const Found *found, GcvStream *stream, GstCudaMatchFeatures *to, GError **error)
{
  to->width = found->width;
  to->height = found->height;
  to->features.pending_count = found->pending_count;
  to->features.count = found->keypoints->rows;
  return (to->features.keypoints = gcv_array_import (found->keypoints, stream, error)) &&
      (to->features.descriptors = gcv_array_import (found->descriptors, stream, error));
}

void
gst_cuda_match_sources_clear (GstCudaMatchSources *self)
{
  gcv_sift_features_clear (&self->described.features);
  g_clear_pointer (&self->sift, gcv_sift_free);
  self->serial = 0;
}

static gboolean
describe (
    GstCudaMatchSources *self, GstCudaVisionJob *job, const GcvSiftParams *params, GError **error)
{
  const GcvFrame *pixels =
      gst_cuda_vision_paired_frame_get_pixels (job->paired, job->stream, error);
  GstCudaMatchFeatures *described = &self->described;

  if (!pixels)
    return FALSE;
  if (pixels->width != described->width || pixels->height != described->height)
    gst_cuda_match_sources_clear (self);
  gcv_sift_features_clear (&described->features);
  self->serial = 0;
  described->width = pixels->width;
  described->height = pixels->height;

  if (!self->sift &&
      !(self->sift = gcv_sift_new (job->stream, pixels->width, pixels->height, params, error)))
    return FALSE;
  if (!gcv_sift_set_params (self->sift, params, error) ||
      !gcv_sift_extract (self->sift, pixels, NULL, &described->features, error))
    return FALSE;

  GST_DEBUG_OBJECT (
      self->element, "found %d keypoints in the reference", described->features.count);
  self->serial = job->paired->serial;
  self->params = *params;
  /* Its scale space is large, and a file has no next frame. */
  if (job->paired->source == GST_CUDA_VISION_PAIR_FROM_FILE)
    g_clear_pointer (&self->sift, gcv_sift_free);
  return TRUE;
}

static gboolean
get_described (GstCudaMatchSources *self, GstCudaVisionJob *job, const GcvSiftParams *params,
    GstCudaMatchFeatures *reference, GError **error)
{
  const gboolean current =
      self->serial == job->paired->serial && memcmp (&self->params, params, sizeof *params) == 0;

  if (!current && !describe (self, job, params, error))
    return FALSE;
  *reference = self->described;
  gcv_array_ref (reference->features.keypoints);
  gcv_array_ref (reference->features.descriptors);
  return TRUE;
}

static void
check_kinds (GstCudaMatchSources *self, const Found *frame, const Found *reference)
{
  if (frame->params->descriptor_kind == reference->params->descriptor_kind || self->warned_of_kinds)
    return;
  self->warned_of_kinds = TRUE;
  GST_ELEMENT_WARNING (self->element, STREAM, FORMAT,
      (_ ("The reference's descriptors are of another kind than the frame's, and will match badly. "
          "Give both the same cudasift settings.")),
      (NULL));
}

gboolean
gst_cuda_match_sources_get (GstCudaMatchSources *self, GstCudaVisionJob *job,
    GstCudaMatchFeatures *frame, GstCudaMatchFeatures *reference, GError **error)
{
  const GstCudaVisionPairedFrame *paired = job->paired;
  const GstCudaSiftOffer *offer =
      job->collecting ? NULL : g_datalist_get_data (&job->state->offers, GST_CUDA_SIFT_OFFER);
  Found own, other;

  if (offer) {
    if (gcv_stream_get_device (offer->stream) != gcv_stream_get_device (job->stream))
      return TRUE;
    own = (Found){ offer->features->keypoints, offer->features->descriptors, offer->params,
      offer->width, offer->height, offer->features->pending_count };
    if (!gcv_stream_follow (job->stream, offer->stream, error))
      return FALSE;
  } else if (!find_features (gst_cuda_vision_buffer_get_results (job->buffer), &own)) {
    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        _ ("The frames carry no features to match: add a cudasift before cudamatch."));
    return FALSE;
  }
  if (!import_features (&own, job->stream, frame, error))
    return FALSE;
  if (paired->state != GST_CUDA_VISION_PAIR_FOUND)
    return TRUE;
  if (!find_features (paired->results, &other))
    return get_described (self, job, own.params, reference, error);

  check_kinds (self, &own, &other);
  return import_features (&other, job->stream, reference, error);
}

gboolean
gst_cuda_match_sources_confirm (const GstCudaVisionJob *job, GstCudaMatchFeatures *frame)
{
  GcvSiftFeatures *features = &frame->features;
  Found found;

  if (!features->pending_count)
    return features->keypoints != NULL;

  features->pending_count = NULL;
  features->count = features->keypoints->rows;
  return find_features (gst_cuda_vision_buffer_get_results (job->buffer), &found) &&
      found.keypoints == features->keypoints;
}
