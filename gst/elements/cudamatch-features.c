/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/cudamatch-features.h"

#include <glib/gi18n-lib.h>

#include "gst/elements/cudasift.h"
#include "gst/meta/geometry.h"
#include "gst/meta/overlay.h"

#define GST_CAT_DEFAULT gst_cuda_vision_match_debug

/* With fewer keypoints, a reference is seldom found. */
#define FEW_KEYPOINTS 15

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
import_features (const Found *found, GcvStream *stream, GcvView *to, GError **error)
{
  to->picture.width = found->width;
  to->picture.height = found->height;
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
  gcv_sift_reference_clear (&self->extractor);
  gcv_converter_clear (&self->converter);
  self->serial = 0;
}

static gboolean
describe (
    GstCudaMatchSources *self, GstCudaVisionJob *job, const GcvSiftParams *params, GError **error)
{
  const GcvFrame *pixels =
      gst_cuda_vision_paired_frame_get_pixels (job->paired, job->stream, error);
  const gboolean is_file = job->paired->source == GST_CUDA_VISION_PAIR_FROM_FILE;
  GcvView *described = &self->described;

  if (!pixels)
    return FALSE;
  if (pixels->width != described->picture.width || pixels->height != described->picture.height)
    gst_cuda_match_sources_clear (self);
  gcv_sift_features_clear (&described->features);
  self->serial = 0;
  described->picture.width = pixels->width;
  described->picture.height = pixels->height;

  if (!self->sift &&
      !(self->sift = gcv_sift_new (job->stream, pixels->width, pixels->height, params, error)))
    return FALSE;
  if (!gcv_sift_set_params (self->sift, params, error) ||
      !gcv_sift_reference_extract (&self->extractor, self->sift, job->stream, params, pixels,
          is_file, &described->features, error))
    return FALSE;

  GST_DEBUG_OBJECT (
      self->element, "found %d keypoints in the reference", described->features.count);
  self->serial = job->paired->serial;
  self->params = *params;
  if (!is_file)
    return TRUE;

  /* Its scale space is large, and a file has no next frame. */
  g_clear_pointer (&self->sift, gcv_sift_free);
  gcv_sift_reference_clear (&self->extractor);
  if (described->features.count < FEW_KEYPOINTS) {
    GST_ELEMENT_WARNING (self->element, STREAM, FAILED,
        (_ ("The reference has too few features to be found reliably: %d. Use a larger picture, or "
            "one with more detail."),
            described->features.count),
        (NULL));
  }
  return TRUE;
}

static gboolean
get_described (GstCudaMatchSources *self, GstCudaVisionJob *job, const GcvSiftParams *params,
    GcvView *reference, GError **error)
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

static gboolean
is_displaced (const GstCudaMatchSources *self, GstCudaVisionJob *job, const GcvView *frame)
{
  const GcvMatrix stretch = gcv_matrix_multiply (gst_cuda_vision_job_get_placement (job),
      gcv_matrix_scale ((gdouble) job->frame.width / frame->picture.width,
          (gdouble) job->frame.height / frame->picture.height));

  return !self->placed || !gcv_matrix_equal (self->placement, stretch);
}

static gboolean
is_drawn_on (GstBuffer *buffer)
{
  const GstCudaVisionOverlayMeta *overlay =
      buffer ? gst_cuda_vision_buffer_get_overlay (buffer) : NULL;

  return overlay && overlay->drawn;
}

/* An earlier frame is the same scene and not an object in it, so it is not compared by its pixels.
 */
static gboolean
add_pixels (GstCudaMatchSources *self, GstCudaVisionJob *job, GcvView *frame, GcvView *reference,
    GError **error)
{
  if (frame->displaced || job->paired->source == GST_CUDA_VISION_PAIR_FROM_PREVIOUS ||
      job->paired->source == GST_CUDA_VISION_PAIR_FROM_FIRST || is_drawn_on (job->buffer) ||
      is_drawn_on (job->paired->buffer))
    return TRUE;

  const GcvFrame *pixels =
      gst_cuda_vision_paired_frame_get_pixels (job->paired, job->stream, error);
  if (!pixels)
    return FALSE;
  frame->picture.pixels = job->frame;
  reference->picture.pixels = *pixels;
  return gcv_converter_to_srgb (
      &self->converter, job->stream, &reference->picture.pixels, GCV_FORMAT_RGBA, error);
}

/* The picture may have been moved since a cudasift outside the chain saw it. */
static void
find_placement (GstCudaMatchSources *self, GstCudaVisionJob *job, gboolean offered)
{
  const GstStructure *sift =
      gst_cuda_vision_results_find (gst_cuda_vision_buffer_get_results (job->buffer), "sift", NULL);

  self->placement = gst_cuda_vision_job_get_placement (job);
  self->placed = offered || gst_cuda_vision_result_get_placement (sift, &self->placement);
  job->places_result = TRUE;
  gst_cuda_vision_result_set_placement (job->result, self->placed ? &self->placement : NULL);
  if (self->placed || self->warned_of_geometry)
    return;
  self->warned_of_geometry = TRUE;
  GST_ELEMENT_WARNING (self->element, STREAM, FAILED,
      (_ ("Matches are not drawn, and get no region of interest. %s"),
          gst_cuda_vision_describe_lost_geometry ()),
      (NULL));
}

gboolean
gst_cuda_match_sources_get (GstCudaMatchSources *self, GstCudaVisionJob *job, GcvView *frame,
    GcvView *reference, GError **error)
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
  find_placement (self, job, offer != NULL);
  if (!import_features (&own, job->stream, frame, error))
    return FALSE;
  frame->displaced = is_displaced (self, job, frame);
  if (paired->state != GST_CUDA_VISION_PAIR_FOUND)
    return TRUE;
  if (!find_features (paired->results, &other)) {
    return get_described (self, job, own.params, reference, error) &&
        add_pixels (self, job, frame, reference, error);
  }

  check_kinds (self, &own, &other);
  return import_features (&other, job->stream, reference, error) &&
      add_pixels (self, job, frame, reference, error);
}

gboolean
gst_cuda_match_sources_confirm (const GstCudaVisionJob *job, GcvView *frame)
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
