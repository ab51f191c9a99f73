/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/filter.h"
#include "gst/base/chain.h"
#include "gst/base/deadline.h"
#include "gst/memory/interop.h"
#include "gst/memory/mirror.h"
#include "gst/meta/neighbours.h"
#include "gst/meta/overlay.h"
#include "gst/meta/results.h"

#define GST_CAT_DEFAULT gst_cuda_vision_chain_debug

#define KEEP_FRAMES_EVENT "GstCudaVisionKeepFrames"

enum
{
  PROP_PROCESSING_TIME = 1,
};

typedef struct
{
  GstCudaVisionMember member;
  /* What the member knows of its neighbours may be out of date. */
  gint ask_downstream, ask_upstream;
  gboolean failed;
  /* A writer downstream saves the results of a source that can wait. */
  gint keeps_frames;
  GstCudaVisionDeadline deadline;
  /* Under the object lock. */
  GstClockTime processing_time;
} GstCudaVisionFilterPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCudaVisionFilter, gst_cuda_vision_filter, GST_TYPE_BASE_TRANSFORM)
#define PRIVATE(self) \
  ((GstCudaVisionFilterPrivate *) gst_cuda_vision_filter_get_instance_private ((gpointer) (self)))
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_filter_parent_class)

gboolean
gst_cuda_vision_filter_set_device (GstCudaVisionFilter *self, GcvDevice *device, GError **error)
{
  GstCudaVisionDrawer *drawer = &PRIVATE (self)->member.drawer;

  drawer->device_is_set = TRUE;
  return gst_cuda_vision_drawer_use_device (drawer, device, error);
}

GcvStream *
gst_cuda_vision_filter_get_stream (GstCudaVisionFilter *self)
{
  return PRIVATE (self)->member.drawer.stream;
}

const GstCudaVisionMember *
gst_cuda_vision_filter_get_member (GstCudaVisionFilter *self)
{
  return &PRIVATE (self)->member;
}

void
gst_cuda_vision_filter_add_time (GstCudaVisionFilter *self, GstClockTime time)
{
  GST_OBJECT_LOCK (self);
  PRIVATE (self)->processing_time += time;
  GST_OBJECT_UNLOCK (self);
}

gboolean
gst_cuda_vision_filter_has_failed (GstCudaVisionFilter *self)
{
  return PRIVATE (self)->failed;
}

gboolean
gst_cuda_vision_filter_is_live (GstCudaVisionFilter *self)
{
  return PRIVATE (self)->member.live;
}

void
gst_cuda_vision_filter_keep_frames (GstCudaVisionFilter *self, gboolean keep)
{
  GstStructure *request = gst_structure_new (KEEP_FRAMES_EVENT, "keep", G_TYPE_BOOLEAN, keep, NULL);

  gst_pad_send_event (
      GST_BASE_TRANSFORM_SRC_PAD (self), gst_event_new_custom (GST_EVENT_CUSTOM_UPSTREAM, request));
}

gboolean
gst_cuda_vision_filter_keep_upload (GstCudaVisionFilter *self, GstCudaVisionFrameState *state,
    gboolean adds_overlay, GError **error)
{
  GstCudaVisionMember *member = &PRIVATE (self)->member;
  const gboolean used_again = member->followed || adds_overlay || state->layers->len > 0;

  return !used_again || gst_cuda_vision_drawer_keep_upload (&member->drawer, state, error);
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

  PRIVATE (self)->member.followed = answered &&
      gst_query_find_allocation_meta (query, GST_CUDA_VISION_OVERLAY_META_API_TYPE, NULL);
  PRIVATE (self)->member.followed_closely =
      gst_cuda_vision_is_queued_to (pad, GST_TYPE_CUDA_VISION_FILTER);
  gst_cuda_vision_geometry_look_downstream (&PRIVATE (self)->member.geometry, pad);
  GST_DEBUG_OBJECT (self, "followed by another of ours: %d", PRIVATE (self)->member.followed);
}

static void
ask_upstream (GstCudaVisionFilter *self)
{
  GstCudaVisionMember *member = &PRIVATE (self)->member;
  g_autoptr (GstQuery) query = gst_query_new_latency ();

  member->live = FALSE;
  if (gst_pad_peer_query (GST_BASE_TRANSFORM_SINK_PAD (self), query))
    gst_query_parse_latency (query, &member->live, NULL, NULL);
  GST_DEBUG_OBJECT (self, "live, so that waits sleep: %d", member->live);
}

static void
ask_neighbours (GstCudaVisionFilter *self)
{
  if (g_atomic_int_compare_and_exchange (&PRIVATE (self)->ask_downstream, TRUE, FALSE))
    ask_downstream (self);
  if (g_atomic_int_compare_and_exchange (&PRIVATE (self)->ask_upstream, TRUE, FALSE))
    ask_upstream (self);
}

#define FILTER(member) GST_CUDA_VISION_FILTER ((member)->element)
#define CLASS(member) GST_CUDA_VISION_FILTER_GET_CLASS ((member)->element)

static gboolean
member_can_join (GstCudaVisionMember *member, GstCudaVisionFrameState *state)
{
  return !CLASS (member)->can_join || CLASS (member)->can_join (FILTER (member), state);
}

static GstFlowReturn
member_admit (GstCudaVisionMember *member, GstBuffer *buffer)
{
  const GstFlowReturn flow = PARENT_CLASS->submit_input_buffer (
      member->element, GST_BUFFER_IS_DISCONT (buffer), gst_buffer_ref (buffer));

  gst_clear_buffer (&member->element->queued_buf);
  if (flow == GST_FLOW_OK)
    ask_neighbours (FILTER (member));
  return flow;
}

static GstFlowReturn
member_submit (GstCudaVisionMember *member, GstCudaVisionFrameState *state, GError **error)
{
  return CLASS (member)->submit ? CLASS (member)->submit (FILTER (member), state, error)
                                : GST_FLOW_OK;
}

static gboolean
member_collect (GstCudaVisionMember *member, GstCudaVisionFrameState *state, GError **error)
{
  return CLASS (member)->collect (FILTER (member), state, error);
}

static void
member_abandon (GstCudaVisionMember *member)
{
  if (CLASS (member)->abandon)
    CLASS (member)->abandon (FILTER (member));
}

/* Through the base class's QoS, which obeys the property and posts the message. */
static void
drop_if_overdue (GstBaseTransform *transform, GstBuffer *buffer)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (transform);
  const GstClockTime running_time =
      priv->member.live && transform->segment.format == GST_FORMAT_TIME
      ? gst_segment_to_running_time (&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer))
      : GST_CLOCK_TIME_NONE;

  if (gst_cuda_vision_deadline_skips (&priv->deadline, GST_ELEMENT (transform), running_time))
    gst_base_transform_update_qos (transform, 1, 0, running_time);
}

static GstFlowReturn
gst_cuda_vision_filter_submit_input_buffer (
    GstBaseTransform *transform, gboolean is_discont, GstBuffer *buffer)
{
  GstCudaVisionMember *member = &PRIVATE (transform)->member;

  if (!gst_cuda_vision_member_has_done (member, buffer)) {
    drop_if_overdue (transform, buffer);
    return PARENT_CLASS->submit_input_buffer (transform, is_discont, buffer);
  }

  /* It was admitted, or not, when the chain ran. */
  if (member->flow == GST_BASE_TRANSFORM_FLOW_DROPPED) {
    gst_buffer_unref (buffer);
    return member->flow;
  }
  transform->queued_buf = buffer;
  return GST_FLOW_OK;
}

static GstFlowReturn
gst_cuda_vision_filter_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  GstCudaVisionFilterPrivate *priv = PRIVATE (transform);
  GstCudaVisionMember *member = &priv->member;
  GstBuffer *buffer = g_steal_pointer (&transform->queued_buf);

  /* An empty buffer marks a gap. */
  if (!buffer ||
      (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0)) {
    *output = buffer;
    return GST_FLOW_OK;
  }

  const gboolean runs_chain = !gst_cuda_vision_member_has_done (member, buffer);
  if (runs_chain)
    ask_neighbours (GST_CUDA_VISION_FILTER (transform));
  buffer = gst_cuda_vision_member_process (member, buffer);
  if (CLASS (member)->finish)
    CLASS (member)->finish (FILTER (member));
  if (runs_chain)
    gst_cuda_vision_deadline_finish (&priv->deadline, GST_ELEMENT (transform));

  GST_OBJECT_LOCK (transform);
  priv->processing_time = member->processing_time;
  GST_OBJECT_UNLOCK (transform);

  if (member->error) {
    priv->failed = TRUE;
    gst_cuda_vision_post_error (transform, member->error);
    g_clear_error (&member->error);
  }
  if (member->flow == GST_FLOW_OK)
    *output = buffer;
  else
    gst_buffer_unref (buffer);
  return member->flow;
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

  priv->member.drawer.cuda_caps = has_cuda_feature (input);
  g_atomic_int_set (&priv->ask_downstream, TRUE);
  return gst_cuda_vision_video_info_from_caps (&priv->member.info, input);
}

void
gst_cuda_vision_filter_answer_allocation (GstCudaVisionFilter *self, GstQuery *query)
{
  const GstCudaVisionDrawer *drawer = &PRIVATE (self)->member.drawer;
  g_autoptr (GcvDevice) device = NULL;
  GstCaps *caps;

  if (!gst_query_find_allocation_meta (query, GST_CUDA_VISION_OVERLAY_META_API_TYPE, NULL))
    gst_query_add_allocation_meta (query, GST_CUDA_VISION_OVERLAY_META_API_TYPE, NULL);

  GST_OBJECT_LOCK (self);
  if (drawer->stream && gcv_stream_get_backend (drawer->stream) == GCV_BACKEND_CUDA)
    device = gcv_device_ref (gcv_stream_get_device (drawer->stream));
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
  gboolean keep;

  if (gst_event_has_name (event, KEEP_FRAMES_EVENT) &&
      gst_structure_get_boolean (gst_event_get_structure (event), "keep", &keep))
    g_atomic_int_set (&PRIVATE (transform)->keeps_frames, keep);
  /* Decoders drop frames for it too, so it goes no further. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS &&
      g_atomic_int_get (&PRIVATE (transform)->keeps_frames)) {
    gst_event_unref (event);
    return TRUE;
  }
  gst_cuda_vision_deadline_see_event (
      &PRIVATE (transform)->deadline, GST_ELEMENT (transform), event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_LATENCY)
    g_atomic_int_set (&PRIVATE (transform)->ask_upstream, TRUE);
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
  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT)
    g_atomic_int_set (&PRIVATE (transform)->ask_upstream, TRUE);
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    PRIVATE (transform)->failed = FALSE;
  return PARENT_CLASS->sink_event (transform, event);
}

static gboolean
gst_cuda_vision_filter_stop (GstBaseTransform *transform)
{
  PRIVATE (transform)->failed = FALSE;
  g_atomic_int_set (&PRIVATE (transform)->keeps_frames, FALSE);
  gst_cuda_vision_member_stop (&PRIVATE (transform)->member);
  GST_OBJECT_LOCK (transform);
  gst_cuda_vision_deadline_reset (&PRIVATE (transform)->deadline);
  GST_OBJECT_UNLOCK (transform);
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
  gst_cuda_vision_geometry_register ();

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
  transform_class->submit_input_buffer = gst_cuda_vision_filter_submit_input_buffer;
  transform_class->generate_output = gst_cuda_vision_filter_generate_output;
  transform_class->transform_ip = gst_cuda_vision_filter_transform_ip;
  transform_class->sink_event = gst_cuda_vision_filter_sink_event;
  transform_class->src_event = gst_cuda_vision_filter_src_event;
  transform_class->stop = gst_cuda_vision_filter_stop;
}

static void
gst_cuda_vision_filter_init (GstCudaVisionFilter *self)
{
  static const GstCudaVisionMemberClass member_class = { member_can_join, member_admit,
    member_submit, member_collect, member_abandon };

  gst_cuda_vision_member_init (&PRIVATE (self)->member, &member_class, GST_BASE_TRANSFORM (self));
  gst_cuda_vision_deadline_reset (&PRIVATE (self)->deadline);
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
