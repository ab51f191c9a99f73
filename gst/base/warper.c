/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/warper.h"

#include "gst/base/warped-buffer.h"
#include "gst/memory/colorimetry.h"
#include "gst/memory/interop.h"
#include "gst/memory/mirror.h"

#define GST_CAT_DEFAULT gst_cuda_vision_debug

#define MAX_LOOKAHEAD 600
#define USUAL_RATE 30

typedef struct
{
  GstBuffer *buffer;
  GstStructure *result;
  gchar *result_name;
  GstClockTime running_time;
  /* Those that came after it, and before the next frame. */
  GQueue events;
} HeldFrame;

typedef struct
{
  /* Of HeldFrame, oldest first, and a note for each. */
  GQueue held;
  GByteArray *notes;
  /* From collecting until the buffer arrives. */
  HeldFrame *noted;
  gpointer note;
  /* Those that came after the last frame that went out. */
  GQueue due_events;
  /* Of the last draining, for the next frame to report. */
  GstFlowReturn drain_flow;

  GstVideoInfo output;
  GstBufferPool *output_pool, *held_pool;
  /* Under the object lock. */
  gdouble rate;
} GstCudaVisionWarperPrivate;

GST_CUDA_VISION_DEFINE_FLAGS (
    GstCudaVisionNoOverlay, gst_cuda_vision_no_overlay, { 0, "Nothing", "none" })

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCudaVisionWarper, gst_cuda_vision_warper, GST_TYPE_CUDA_VISION_ANALYSER)
#define PRIVATE(self) \
  ((GstCudaVisionWarperPrivate *) gst_cuda_vision_warper_get_instance_private ((gpointer) (self)))
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_warper_parent_class)
#define CLASS(self) GST_CUDA_VISION_WARPER_GET_CLASS (self)
#define MEMBER(self) gst_cuda_vision_filter_get_member (GST_CUDA_VISION_FILTER (self))

gdouble
gst_cuda_vision_video_info_guess_rate (const GstVideoInfo *info)
{
  return info->fps_n > 0 && info->fps_d > 0 ? (gdouble) info->fps_n / info->fps_d : USUAL_RATE;
}

static void
held_frame_free (HeldFrame *frame)
{
  gst_clear_buffer (&frame->buffer);
  gst_clear_structure (&frame->result);
  g_queue_clear_full (&frame->events, (GDestroyNotify) gst_event_unref);
  g_free (frame->result_name);
  g_free (frame);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HeldFrame, held_frame_free)

static guint
get_lookahead (gpointer self)
{
  gint lookahead;

  g_object_get (self, "lookahead", &lookahead, NULL);
  return (guint) lookahead;
}

void
gst_cuda_vision_warper_leave_note (
    GstCudaVisionWarper *self, GstCudaVisionJob *job, gconstpointer note)
{
  GstCudaVisionWarperPrivate *priv = PRIVATE (self);
  const HeldFrame frame = { NULL, g_steal_pointer (&job->result), g_strdup (job->result_name),
    job->running_time, G_QUEUE_INIT };

  g_clear_pointer (&priv->noted, held_frame_free);
  priv->noted = g_memdup2 (&frame, sizeof frame);
  g_free (priv->note);
  priv->note = g_memdup2 (note, CLASS (self)->note_size);
  job->skipped = TRUE;
}

/* Takes *@buffer, or leaves it to be kept until the next wait.
 *
 * A decoder or a camera has few buffers, so those that stay are copied. Mirrors never run out. */
static gboolean
hold (GstCudaVisionWarper *self, GstBuffer **buffer, gboolean stays, GError **error)
{
  GstCudaVisionWarperPrivate *priv = PRIVATE (self);
  const GstCudaVisionMember *member = MEMBER (self);
  GcvStream *stream = member->drawer.stream;
  const gboolean copies = stays &&
      !gst_cuda_vision_is_mirror (
          gst_buffer_peek_memory (*buffer, 0), gcv_stream_get_device (stream));

  priv->noted->buffer = copies
      ? gst_cuda_vision_buffer_copy (*buffer, &member->info, stream, &priv->held_pool, error)
      : gst_buffer_make_writable (g_steal_pointer (buffer));
  if (!priv->noted->buffer)
    return FALSE;
  g_queue_push_tail (&priv->held, g_steal_pointer (&priv->noted));
  g_byte_array_append (priv->notes, priv->note, (guint) CLASS (self)->note_size);
  return TRUE;
}

static void
push_due_events (GstCudaVisionWarper *self)
{
  GstEvent *event;

  while ((event = g_queue_pop_head (&PRIVATE (self)->due_events)))
    PARENT_CLASS->sink_event (GST_BASE_TRANSFORM (self), event);
}

/* Returns: (transfer full): the oldest frame, warped */
static GstBuffer *
warp_oldest (GstCudaVisionWarper *self, GError **error)
{
  GstCudaVisionWarperPrivate *priv = PRIVATE (self);
  const HeldFrame *oldest = g_queue_peek_head (&priv->held);
  const GcvMatrix to_input = CLASS (self)->plan (
      self, priv->notes->data, (gint) priv->held.length, &priv->output, oldest->result);
  g_autoptr (HeldFrame) frame = g_queue_pop_head (&priv->held);
  GstCudaVisionJob job = { GST_ELEMENT (self), .buffer = frame->buffer,
    .running_time = frame->running_time, .result_name = frame->result_name,
    .result = g_steal_pointer (&frame->result) };

  g_byte_array_remove_range (priv->notes, 0, (guint) CLASS (self)->note_size);
  priv->due_events = frame->events;
  g_queue_init (&frame->events);

  /* The result goes on the input, so that it is moved with the others. */
  gst_cuda_vision_analyser_publish (GST_CUDA_VISION_ANALYSER (self), &job);
  return gst_cuda_vision_buffer_warp (
      frame->buffer, MEMBER (self), &priv->output, to_input, &priv->output_pool, error);
}

/* Takes and holds @input, if there is one, and puts out a frame if over @lookahead are held. */
static GstFlowReturn
advance (GstCudaVisionWarper *self, GstBuffer *input, guint lookahead, GstBuffer **output)
{
  const GstCudaVisionMember *member = MEMBER (self);
  const GstClockTime start = gst_util_get_timestamp ();
  const gboolean slept = gcv_set_waits_sleep (member->live);
  g_autoptr (GstBuffer) arrived = input;
  g_autoptr (GError) error = NULL;

  if (!input || hold (self, &arrived, lookahead > 0 || PRIVATE (self)->held.length > 0, &error)) {
    if (PRIVATE (self)->held.length > lookahead)
      *output = warp_oldest (self, &error);
    else
      gcv_stream_wait (member->drawer.stream, &error);
  }
  gcv_set_waits_sleep (slept);
  if (input)
    gst_cuda_vision_filter_add_time (
        GST_CUDA_VISION_FILTER (self), gst_util_get_timestamp () - start);
  if (!error)
    return GST_FLOW_OK;

  gcv_stream_discard (member->drawer.stream);
  gst_cuda_vision_post_error (self, error);
  return GST_FLOW_ERROR;
}

static void
forget_frames (GstCudaVisionWarper *self)
{
  GstCudaVisionWarperPrivate *priv = PRIVATE (self);

  g_queue_clear_full (&priv->held, (GDestroyNotify) held_frame_free);
  g_queue_clear_full (&priv->due_events, (GDestroyNotify) gst_event_unref);
  g_clear_pointer (&priv->noted, held_frame_free);
  g_byte_array_set_size (priv->notes, 0);
}

static GstFlowReturn
drain (GstCudaVisionWarper *self)
{
  GstFlowReturn flow = GST_FLOW_OK;

  push_due_events (self);
  while (PRIVATE (self)->held.length > 0) {
    GstBuffer *output = NULL;

    if (flow == GST_FLOW_OK && (flow = advance (self, NULL, 0, &output)) == GST_FLOW_OK)
      flow = gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), output);
    push_due_events (self);
    if (flow != GST_FLOW_OK)
      forget_frames (self);
  }
  return flow;
}

/* The base class calls this until it gives no buffer. */
static GstFlowReturn
gst_cuda_vision_warper_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  GstCudaVisionWarper *self = GST_CUDA_VISION_WARPER (transform);
  GstCudaVisionWarperPrivate *priv = PRIVATE (self);
  const guint lookahead = get_lookahead (self);
  g_autoptr (GstBuffer) input = NULL;
  GstFlowReturn flow = priv->drain_flow;

  *output = NULL;
  priv->drain_flow = GST_FLOW_OK;
  push_due_events (self);
  if (flow != GST_FLOW_OK ||
      (flow = PARENT_CLASS->generate_output (transform, &input)) != GST_FLOW_OK)
    return flow;

  /* An empty buffer, which marks a gap, was not analysed. */
  if (input && gst_buffer_get_size (input) == 0) {
    if ((flow = drain (self)) == GST_FLOW_OK)
      *output = g_steal_pointer (&input);
    return flow;
  }
  return input || priv->held.length > lookahead
      ? advance (self, g_steal_pointer (&input), lookahead, output)
      : GST_FLOW_OK;
}

static GstFlowReturn
gst_cuda_vision_warper_submit (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error)
{
  state->ends_chain = TRUE;
  if (!gst_cuda_vision_filter_keep_upload (filter, state, TRUE, error))
    return GST_FLOW_ERROR;
  return GST_CUDA_VISION_FILTER_CLASS (PARENT_CLASS)->submit (filter, state, error);
}

static gboolean
gst_cuda_vision_warper_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstCudaVisionWarper *self = GST_CUDA_VISION_WARPER (transform);
  GstCudaVisionWarperPrivate *priv = PRIVATE (self);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      forget_frames (self);
      priv->drain_flow = GST_FLOW_OK;
      break;
    case GST_EVENT_EOS:
    case GST_EVENT_SEGMENT_DONE:
      /* No frame follows that could report it. An error has been posted by whoever raised it. */
      priv->drain_flow = drain (self);
      if (priv->drain_flow == GST_FLOW_NOT_LINKED || priv->drain_flow < GST_FLOW_EOS)
        GST_ELEMENT_FLOW_ERROR (self, priv->drain_flow);
      priv->drain_flow = GST_FLOW_OK;
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_GAP:
      if (priv->held.length > 0)
        priv->drain_flow = drain (self);
      break;
    default:
      if (GST_EVENT_IS_SERIALIZED (event) && priv->held.length > 0) {
        g_queue_push_tail (&((HeldFrame *) g_queue_peek_tail (&priv->held))->events, event);
        return TRUE;
      }
      break;
  }
  return PARENT_CLASS->sink_event (transform, event);
}

static gboolean
gst_cuda_vision_warper_query (
    GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  GstClockTime least, most;
  gboolean live;

  if (!PARENT_CLASS->query (transform, direction, query))
    return FALSE;
  if (direction != GST_PAD_SRC || GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return TRUE;

  GST_OBJECT_LOCK (transform);
  const gdouble rate = PRIVATE (transform)->rate;
  GST_OBJECT_UNLOCK (transform);

  const GstClockTime own =
      (GstClockTime) ceil (get_lookahead (transform) * (gdouble) GST_SECOND / rate);
  gst_query_parse_latency (query, &live, &least, &most);
  gst_query_set_latency (
      query, live, least + own, GST_CLOCK_TIME_IS_VALID (most) ? most + own : most);
  return TRUE;
}

static void
post_latency (gpointer self)
{
  gst_element_post_message (self, gst_message_new_latency (self));
}

static void
gst_cuda_vision_warper_notify (GObject *object, GParamSpec *pspec)
{
  if (g_str_equal (pspec->name, "lookahead"))
    post_latency (object);
}

static gboolean
gst_cuda_vision_warper_set_caps (GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
  GstCudaVisionWarperPrivate *priv = PRIVATE (transform);

  if (!PARENT_CLASS->set_caps (transform, input, output) ||
      !gst_cuda_vision_video_info_from_caps (&priv->output, output))
    return FALSE;

  const gdouble rate = gst_cuda_vision_video_info_guess_rate (&priv->output);
  GST_OBJECT_LOCK (transform);
  const gboolean changed = rate != priv->rate;
  priv->rate = rate;
  GST_OBJECT_UNLOCK (transform);
  if (changed && get_lookahead (transform) > 0)
    post_latency (transform);
  return TRUE;
}

/* The buffers end here, so downstream has no say. */
static gboolean
gst_cuda_vision_warper_propose_allocation (
    GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_cuda_vision_filter_answer_allocation (GST_CUDA_VISION_FILTER (transform), query);
  return TRUE;
}

static gboolean
gst_cuda_vision_warper_stop (GstBaseTransform *transform)
{
  forget_frames (GST_CUDA_VISION_WARPER (transform));
  PRIVATE (transform)->drain_flow = GST_FLOW_OK;
  gst_cuda_vision_clear_pool (&PRIVATE (transform)->output_pool);
  gst_cuda_vision_clear_pool (&PRIVATE (transform)->held_pool);
  return PARENT_CLASS->stop (transform);
}

static void
gst_cuda_vision_warper_finalize (GObject *object)
{
  g_byte_array_unref (PRIVATE (object)->notes);
  g_free (PRIVATE (object)->note);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

void
gst_cuda_vision_warper_class_set_algorithm (GstCudaVisionWarperClass *klass, const gchar *algorithm,
    gsize settings_size, gsize lookahead_offset, gsize note_size)
{
  GstCudaVisionAnalyserClass *analyser_class = GST_CUDA_VISION_ANALYSER_CLASS (klass);

  klass->note_size = note_size;
  gst_cuda_vision_analyser_class_set_algorithm (
      analyser_class, algorithm, gst_cuda_vision_no_overlay_get_type (), 0, settings_size);
  gst_cuda_vision_analyser_class_add_setting (analyser_class, lookahead_offset,
      g_param_spec_int ("lookahead", "Lookahead",
          "How many frames to hold back and plan ahead with. They add to the latency", 0,
          MAX_LOOKAHEAD, 0, 0));
}

static void
gst_cuda_vision_warper_class_init (GstCudaVisionWarperClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  G_OBJECT_CLASS (klass)->notify = gst_cuda_vision_warper_notify;
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_vision_warper_finalize;
  transform_class->set_caps = gst_cuda_vision_warper_set_caps;
  transform_class->propose_allocation = gst_cuda_vision_warper_propose_allocation;
  transform_class->generate_output = gst_cuda_vision_warper_generate_output;
  transform_class->sink_event = gst_cuda_vision_warper_sink_event;
  transform_class->query = gst_cuda_vision_warper_query;
  transform_class->stop = gst_cuda_vision_warper_stop;
  GST_CUDA_VISION_FILTER_CLASS (klass)->submit = gst_cuda_vision_warper_submit;
}

static void
gst_cuda_vision_warper_init (GstCudaVisionWarper *self)
{
  PRIVATE (self)->notes = g_byte_array_new ();
  PRIVATE (self)->rate = USUAL_RATE;
}
