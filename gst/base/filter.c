/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/draw/draw.h"
#include "gst/base/filter.h"
#include "gst/memory/interop.h"
#include "gst/memory/mapping.h"
#include "gst/memory/mirror.h"
#include "gst/meta/overlay.h"
#include "gst/meta/results.h"

#define GST_CAT_DEFAULT gst_cuda_vision_chain_debug

enum
{
  PROP_PROCESSING_TIME = 1,
};

typedef struct
{
  GstVideoInfo info;
  gboolean cuda_caps;

  /* Whether another of our elements is downstream. Asked again when @ask_downstream is set. */
  gboolean followed;
  gint ask_downstream;

  /* Replaced under the object lock, because a side pad's thread reads it. */
  GcvStream *stream;
  gboolean device_is_set;
  GcvPainter *painter;
  GstBufferPool *cuda_pool;

  GstClockTime processing_time;
} GstCudaVisionFilterPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCudaVisionFilter, gst_cuda_vision_filter, GST_TYPE_BASE_TRANSFORM)
#define PRIVATE(self) \
  ((GstCudaVisionFilterPrivate *) gst_cuda_vision_filter_get_instance_private ((gpointer) (self)))
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_filter_parent_class)

static void
replace_stream (GstCudaVisionFilter *self, GcvStream *stream)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (self);
  g_autoptr (GcvStream) old = priv->stream;

  g_clear_pointer (&priv->painter, gcv_painter_free);
  GST_OBJECT_LOCK (self);
  priv->stream = stream;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
use_device (GstCudaVisionFilter *self, GcvDevice *device, GError **error)
{
  GcvStream *stream = PRIVATE (self)->stream;

  if (stream && gcv_stream_get_device (stream) == device)
    return TRUE;
  if (!(stream = gcv_stream_new (device, error)))
    return FALSE;
  replace_stream (self, stream);
  return TRUE;
}

gboolean
gst_cuda_vision_filter_set_device (GstCudaVisionFilter *self, GcvDevice *device, GError **error)
{
  PRIVATE (self)->device_is_set = TRUE;
  return use_device (self, device, error);
}

GcvStream *
gst_cuda_vision_filter_get_stream (GstCudaVisionFilter *self)
{
  return PRIVATE (self)->stream;
}

static gboolean
replace_with_copy (GstCudaVisionFilter *self, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (self);
  const gboolean stays_cuda =
      priv->cuda_caps || gst_cuda_vision_buffer_is_within_reach (state->buffer, priv->stream);
  GstBuffer *copy = gst_cuda_vision_buffer_copy (
      state->buffer, &priv->info, priv->stream, stays_cuda ? &priv->cuda_pool : NULL, error);

  if (!copy)
    return FALSE;
  gst_buffer_unref (state->buffer);
  state->buffer = copy;
  return TRUE;
}

static gboolean
has_pending_layers (GstBuffer *buffer)
{
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (buffer);

  return overlay && overlay->pending->len > 0;
}

static gboolean
wants_mirror (GstCudaVisionFilter *self, GstBuffer *buffer)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (self);

  return !priv->cuda_caps && !gst_cuda_vision_buffer_is_within_reach (buffer, priv->stream);
}

gboolean
gst_cuda_vision_filter_keep_upload (GstCudaVisionFilter *self, GstCudaVisionFrameState *state,
    gboolean adds_overlay, GError **error)
{
  const gboolean used_again =
      PRIVATE (self)->followed || adds_overlay || has_pending_layers (state->buffer);

  return !used_again || !wants_mirror (self, state->buffer) ||
      replace_with_copy (self, state, error);
}

/* Where the frame is if that is a GPU, else where the overlays are. */
static gboolean
choose_drawing_device (GstCudaVisionFilter *self, GstBuffer *buffer, GError **error)
{
  GstCudaContext *cuda_context = gst_cuda_vision_interop_get_context (buffer);
  const GcvLayer *first = (GcvLayer *) gst_cuda_vision_buffer_get_overlay (buffer)->pending->data;

  if (!cuda_context || gcv_device_get_backend (first->values->device) == GCV_BACKEND_CPU)
    return use_device (self, first->values->device, error);

  g_autoptr (GcvDevice) device = gst_cuda_vision_interop_new_device (cuda_context, error);
  return device && use_device (self, device, error);
}

static gboolean
draw_pending (GstCudaVisionFilter *self, GstCudaVisionFrameState *state, GError **error)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (self);
  GstCudaVisionMapping mapping;

  if (!priv->device_is_set && !choose_drawing_device (self, state->buffer, error))
    return FALSE;
  if ((!gst_cuda_vision_buffer_can_be_drawn_on (state->buffer) ||
          wants_mirror (self, state->buffer)) &&
      !replace_with_copy (self, state, error))
    return FALSE;
  if (!gst_cuda_vision_mapping_open (
          &mapping, state->buffer, &priv->info, priv->stream, GST_MAP_READWRITE, error))
    return FALSE;

  if (!priv->painter)
    priv->painter = gcv_painter_new (priv->stream);

  GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (state->buffer);
  const gboolean drawn = gcv_painter_draw (priv->painter, &mapping.frame,
      (GcvLayer *) overlay->pending->data, overlay->pending->len, error);
  g_array_set_size (overlay->pending, 0);
  overlay->drawn_as_last |= state->draw == GST_CUDA_VISION_DRAW_AUTO;
  return gst_cuda_vision_mapping_close (&mapping, drawn ? error : NULL) && drawn;
}

static gboolean
settle_overlays (GstCudaVisionFilter *self, GstCudaVisionFrameState *state, GError **error)
{
  if (!has_pending_layers (state->buffer))
    return TRUE;

  if (state->draw == GST_CUDA_VISION_DRAW_LATER) {
    GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (state->buffer);

    gst_cuda_vision_layers_move (overlay->deferred, overlay->pending);
    return TRUE;
  }
  if (state->draw == GST_CUDA_VISION_DRAW_AUTO && PRIVATE (self)->followed)
    return TRUE;
  return draw_pending (self, state, error);
}

/* A query of our own, since in-place transforms run none, and some sources start none. Unlike a
 * custom query it is lost at a tee, flip, crop or encoder, which is where pending overlays must not
 * go. */
static void
ask_downstream (GstCudaVisionFilter *self)
{
  GstPad *pad = GST_BASE_TRANSFORM_SRC_PAD (self);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);
  const gboolean answered = gst_pad_peer_query (pad, query);

  PRIVATE (self)->followed = answered &&
      gst_query_find_allocation_meta (query, GST_CUDA_VISION_OVERLAY_META_API_TYPE, NULL);
  GST_DEBUG_OBJECT (self, "followed by another of ours: %d", PRIVATE (self)->followed);
}

static GstBuffer *
make_writable (GstBuffer *buffer)
{
  if (gst_buffer_is_writable (buffer) || !buffer->pool ||
      !gst_cuda_vision_interop_get_context (buffer))
    return gst_buffer_make_writable (buffer);

  /* A pool that got its buffer back while we use the memory would allocate GPU memory anew. */
  GstBuffer *copy = gst_buffer_copy (buffer);
  gst_buffer_add_parent_buffer_meta (copy, buffer);
  gst_buffer_unref (buffer);
  return copy;
}

static GstFlowReturn
gst_cuda_vision_filter_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (transform);
  GstCudaVisionFilterPrivate *priv = PRIVATE (self);
  GstBuffer *input = g_steal_pointer (&transform->queued_buf);
  g_autoptr (GError) error = NULL;

  /* An empty buffer marks a gap. */
  if (!input ||
      (GST_BUFFER_FLAG_IS_SET (input, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (input) == 0)) {
    *output = input;
    return GST_FLOW_OK;
  }
  if (g_atomic_int_compare_and_exchange (&priv->ask_downstream, TRUE, FALSE))
    ask_downstream (self);

  const GstClockTime start = gst_util_get_timestamp ();
  GstCudaVisionFrameState state = { make_writable (input), &priv->info, GST_CUDA_VISION_DRAW_AUTO };
  gcv_trace_begin (GST_OBJECT_NAME (self));
  GstFlowReturn flow = GST_CUDA_VISION_FILTER_GET_CLASS (self)->process (self, &state, &error);
  /* A download would also happen on the next map, but its failure could not be reported there. */
  if (flow == GST_FLOW_OK &&
      !(settle_overlays (self, &state, &error) &&
          (priv->followed || gst_cuda_vision_mirror_download (state.buffer, &error))))
    flow = GST_FLOW_ERROR;
  gcv_trace_end ();

  GST_OBJECT_LOCK (self);
  priv->processing_time = gst_util_get_timestamp () - start;
  GST_OBJECT_UNLOCK (self);

  if (error)
    gst_cuda_vision_post_error (self, error);
  if (flow == GST_FLOW_OK)
    *output = state.buffer;
  else
    gst_buffer_unref (state.buffer);
  return flow;
}

/* Never called. Having it tells the base class that we work in place, and never pass through. */
static GstFlowReturn
gst_cuda_vision_filter_transform_ip (GstBaseTransform *transform, GstBuffer *buffer)
{
  g_return_val_if_reached (GST_FLOW_ERROR);
}

static gboolean
has_cuda_feature (const GstCaps *caps)
{
  return gst_caps_features_contains (gst_caps_get_features (caps, 0), GST_CUDA_VISION_CUDA_FEATURE);
}

static gboolean
gst_cuda_vision_filter_set_caps (GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (transform);

  priv->cuda_caps = has_cuda_feature (input);
  g_atomic_int_set (&priv->ask_downstream, TRUE);
  return gst_video_info_from_caps (&priv->info, input);
}

void
gst_cuda_vision_filter_answer_allocation (GstCudaVisionFilter *self, GstQuery *query)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (self);
  g_autoptr (GcvDevice) device = NULL;
  GstCaps *caps;

  if (!gst_query_find_allocation_meta (query, GST_CUDA_VISION_OVERLAY_META_API_TYPE, NULL))
    gst_query_add_allocation_meta (query, GST_CUDA_VISION_OVERLAY_META_API_TYPE, NULL);

  GST_OBJECT_LOCK (self);
  if (priv->stream && gcv_stream_get_backend (priv->stream) == GCV_BACKEND_CUDA)
    device = gcv_device_ref (gcv_stream_get_device (priv->stream));
  GST_OBJECT_UNLOCK (self);

  gst_query_parse_allocation (query, &caps, NULL);
  if (device && caps && !has_cuda_feature (caps))
    gst_cuda_vision_mirror_propose (device, query);
}

static gboolean
gst_cuda_vision_filter_propose_allocation (
    GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
  guint index;

  /* Buffers go on as they came, so downstream decides which metas upstream may use. But we would
   * read a picture that upstream only meant to have turned. */
  gst_pad_peer_query (GST_BASE_TRANSFORM_SRC_PAD (transform), query);
  if (gst_query_find_allocation_meta (query, GST_VIDEO_AFFINE_TRANSFORMATION_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta (query, index);

  gst_cuda_vision_filter_answer_allocation (GST_CUDA_VISION_FILTER (transform), query);
  return TRUE;
}

static gboolean
gst_cuda_vision_filter_src_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    g_atomic_int_set (&PRIVATE (transform)->ask_downstream, TRUE);
  return PARENT_CLASS->src_event (transform, event);
}

static gboolean
gst_cuda_vision_filter_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  /* A flush may have cut the last query short. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    g_atomic_int_set (&PRIVATE (transform)->ask_downstream, TRUE);
  return PARENT_CLASS->sink_event (transform, event);
}

static gboolean
gst_cuda_vision_filter_stop (GstBaseTransform *transform)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (transform);

  if (priv->cuda_pool)
    gst_buffer_pool_set_active (priv->cuda_pool, FALSE);
  gst_clear_object (&priv->cuda_pool);
  replace_stream (GST_CUDA_VISION_FILTER (transform), NULL);
  return TRUE;
}

static void
gst_cuda_vision_filter_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  g_value_set_uint64 (value, PRIVATE (object)->processing_time);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_cuda_vision_filter_class_init (GstCudaVisionFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  g_autoptr (GstCaps) caps = gst_caps_from_string (GST_CUDA_VISION_CAPS);

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_cuda_vision_results_register ();

  G_OBJECT_CLASS (klass)->get_property = gst_cuda_vision_filter_get_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_PROCESSING_TIME,
      g_param_spec_uint64 ("processing-time", "Processing time",
          "Time spent on the last frame, drawing included, in nanoseconds", 0, G_MAXUINT64, 0,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));

  transform_class->set_caps = gst_cuda_vision_filter_set_caps;
  transform_class->propose_allocation = gst_cuda_vision_filter_propose_allocation;
  transform_class->generate_output = gst_cuda_vision_filter_generate_output;
  transform_class->transform_ip = gst_cuda_vision_filter_transform_ip;
  transform_class->sink_event = gst_cuda_vision_filter_sink_event;
  transform_class->src_event = gst_cuda_vision_filter_src_event;
  transform_class->stop = gst_cuda_vision_filter_stop;
}

static void
gst_cuda_vision_filter_init (GstCudaVisionFilter *self)
{
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
