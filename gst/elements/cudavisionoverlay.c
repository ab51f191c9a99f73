/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavisionoverlay: draws every overlay that is still to be drawn. */
#include "gst/base/filter.h"
#include "gst/elements/elements.h"
#include "gst/meta/overlay.h"

#define GST_TYPE_CUDA_VISION_OVERLAY (gst_cuda_vision_overlay_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaVisionOverlay, gst_cuda_vision_overlay, GST, CUDA_VISION_OVERLAY, GstCudaVisionFilter)

struct _GstCudaVisionOverlay
{
  GstCudaVisionFilter parent;
};

G_DEFINE_TYPE (GstCudaVisionOverlay, gst_cuda_vision_overlay, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudavisionoverlay, "cudavisionoverlay", GST_RANK_NONE, GST_TYPE_CUDA_VISION_OVERLAY);

static GstFlowReturn
gst_cuda_vision_overlay_submit (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error)
{
  state->draw = GST_CUDA_VISION_DRAW_NOW;
  state->draws_late = TRUE;
  return GST_FLOW_OK;
}

static gboolean
gst_cuda_vision_overlay_collect (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (state->buffer);

  if (overlay)
    gst_cuda_vision_layers_move (overlay->pending, overlay->deferred);
  return TRUE;
}

static void
gst_cuda_vision_overlay_class_init (GstCudaVisionOverlayClass *klass)
{
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA vision overlay",
      "Filter/Effect/Video", "Draws the overlays that cudavision elements upstream have left to it",
      GST_CUDA_VISION_AUTHOR);
  GST_CUDA_VISION_FILTER_CLASS (klass)->submit = gst_cuda_vision_overlay_submit;
  GST_CUDA_VISION_FILTER_CLASS (klass)->collect = gst_cuda_vision_overlay_collect;
}

static void
gst_cuda_vision_overlay_init (GstCudaVisionOverlay *self)
{
}
