/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/chain.h"

#include "gst/common.h"
#include "gst/memory/interop.h"
#include "gst/memory/mirror.h"
#include "gst/meta/analytics.h"
#include "gst/meta/motion.h"
#include "gst/meta/neighbours.h"
#include "gst/meta/overlay.h"

#define GST_CAT_DEFAULT gst_cuda_vision_chain_debug

/* A longer run of elements becomes several chains. Each member has at most two vetoes. */
#define MAX_MEMBERS (GCV_MAX_VETOES / 2)

typedef GstCudaVisionMember Member;

typedef struct
{
  GstCudaVisionFrameState state;
  Member *members[MAX_MEMBERS];
  /* The members that were taken on, those that submitted, and those that the buffer will reach. */
  gint count, submitted, reached;
  gboolean drawn_early;
} Chain;

static GQuark
member_quark (void)
{
  static gsize quark;

  if (g_once_init_enter (&quark))
    g_once_init_leave (&quark, g_quark_from_static_string ("gst-cuda-vision-member"));
  return (GQuark) quark;
}

void
gst_cuda_vision_member_init (
    Member *member, const GstCudaVisionMemberClass *klass, GstBaseTransform *element)
{
  member->klass = klass;
  member->element = element;
  member->drawer.element = GST_ELEMENT (element);
  g_object_set_qdata (G_OBJECT (element->sinkpad), member_quark (), member);
}

void
gst_cuda_vision_member_stop (Member *member)
{
  member->ticket = 0;
  member->geometry.warned = FALSE;
  g_clear_error (&member->error);
  gst_cuda_vision_drawer_stop (&member->drawer);
}

gboolean
gst_cuda_vision_member_has_done (const Member *member, GstBuffer *buffer)
{
  const GstCudaVisionOverlayMeta *overlay =
      member->ticket ? gst_cuda_vision_buffer_get_overlay (buffer) : NULL;

  return overlay && overlay->ticket == member->ticket;
}

/* Whether a buffer would pass @pad at once and unseen. */
static gboolean
is_clear (GstPad *pad)
{
  GST_OBJECT_LOCK (pad);
  const gboolean clear = pad->num_probes == 0 && !GST_PAD_IS_FLUSHING (pad) &&
      !GST_PAD_IS_EOS (pad) && (GST_PAD_IS_SINK (pad) || !GST_PAD_HAS_PENDING_EVENTS (pad));
  GST_OBJECT_UNLOCK (pad);
  return clear;
}

/* Returns the member after @member, if it can join, with a reference and its stream lock. */
static Member *
claim_next (const Member *member, GstCudaVisionFrameState *state)
{
  g_autoptr (GstPad) pad = member->followed ? gst_pad_get_peer (member->element->srcpad) : NULL;
  Member *next = pad ? g_object_get_qdata (G_OBJECT (pad), member_quark ()) : NULL;
  GstElement *element =
      next && is_clear (member->element->srcpad) ? gst_pad_get_parent_element (pad) : NULL;

  if (!element)
    return NULL;

  GST_PAD_STREAM_LOCK (pad);
  if (is_clear (pad) && next->klass->can_join (next, state))
    return next;
  GST_PAD_STREAM_UNLOCK (pad);
  gst_object_unref (element);
  return NULL;
}

static void
release_claim (const Member *member)
{
  GST_PAD_STREAM_UNLOCK (member->element->sinkpad);
  gst_object_unref (member->element);
}

static GstClockTime
begin_turn (const Member *member)
{
  gcv_trace_begin (GST_OBJECT_NAME (member->element));
  return gst_util_get_timestamp ();
}

static void
end_turn (Member *member, GstClockTime start)
{
  member->processing_time += gst_util_get_timestamp () - start;
  gcv_trace_end ();
}

/* The buffer gets no further than member @index, which has set its error. */
static void
fail_at (Chain *chain, gint index)
{
  chain->members[index]->flow = GST_FLOW_ERROR;
  chain->reached = index + 1;
}

/* Returns FALSE if no other member may follow. */
static gboolean
submit_member (Chain *chain, Member *member)
{
  GstCudaVisionFrameState *state = &chain->state;
  const GstClockTime start = begin_turn (member);

  g_clear_error (&member->error);
  member->processing_time = 0;
  member->flow = chain->count == 0 ? GST_FLOW_OK : member->klass->admit (member, state->buffer);
  chain->members[chain->count++] = member;
  chain->reached = chain->count;

  state->draw = GST_CUDA_VISION_DRAW_AUTO;
  if (member->flow == GST_FLOW_OK)
    member->flow = member->klass->submit (member, state, &member->error);
  member->draw = state->draw;
  end_turn (member, start);
  if (member->flow != GST_FLOW_OK)
    return FALSE;

  chain->submitted++;
  if (member->draw == GST_CUDA_VISION_DRAW_LATER)
    g_array_set_size (state->layers, 0);
  return member->draw != GST_CUDA_VISION_DRAW_NOW && !state->ends_chain &&
      chain->count < MAX_MEMBERS;
}

static gboolean
draws (const Member *member)
{
  return member->draw == GST_CUDA_VISION_DRAW_NOW ||
      (member->draw == GST_CUDA_VISION_DRAW_AUTO && !member->followed);
}

/* Makes one wait for @stream serve all members. */
static gboolean
gather (const Chain *chain, GcvStream *stream, GError **error)
{
  for (gint i = 0; i < chain->submitted; i++) {
    GcvStream *other = chain->members[i]->drawer.stream;

    if (other && !gcv_stream_take_over (stream, other, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
is_on_one_gpu (const Chain *chain, const GcvDevice *device)
{
  for (gint i = 0; i < chain->submitted; i++) {
    const GcvStream *stream = chain->members[i]->drawer.stream;

    if (stream && gcv_stream_get_device (stream) != device)
      return FALSE;
  }
  return gcv_device_get_backend (device) == GCV_BACKEND_CUDA;
}

static void
do_host_work (Chain *chain)
{
  const GstCudaVisionHostWork work = chain->state.host_work;

  chain->state.host_work.run = NULL;
  if (work.run && chain->submitted > 1 && !chain->members[0]->live && gcv_stream_poll (work.stream))
    work.run (work.data);
}

/* Draws right behind the members' work if it can, and waits for both. */
static gboolean
draw_early (Chain *chain, Member *last)
{
  GstCudaVisionFrameState *state = &chain->state;
  GstCudaVisionDrawer *drawer = &last->drawer;
  GError **error = &last->error;

  if (!draws (last) || state->draws_late || state->layers->len == 0)
    return TRUE;
  if (!gst_cuda_vision_drawer_choose_device (drawer, state->buffer, state->layers, error))
    return FALSE;
  if (!is_on_one_gpu (chain, gcv_stream_get_device (drawer->stream)))
    return TRUE;
  if (!gst_cuda_vision_drawer_open (drawer, state, error))
    return FALSE;

  const gboolean submitted = gather (chain, drawer->stream, error) &&
      gst_cuda_vision_drawer_submit (drawer, state->layers, &state->vetoes, error);
  if (submitted)
    do_host_work (chain);
  chain->drawn_early = gst_cuda_vision_drawer_collect (drawer, submitted, error);
  return chain->drawn_early;
}

static gboolean
wait_for_all (Chain *chain, GError **error)
{
  for (gint i = chain->submitted - 1; i >= 0; i--) {
    GcvStream *stream = chain->members[i]->drawer.stream;

    if (!stream || gcv_stream_get_backend (stream) != GCV_BACKEND_CUDA)
      continue;
    if (!gather (chain, stream, error))
      return FALSE;
    do_host_work (chain);
    return gcv_stream_wait (stream, error);
  }
  return TRUE;
}

/* Returns how many members have work to collect. */
static gint
finish_work (Chain *chain)
{
  const GstClockTime start = gst_util_get_timestamp ();
  Member *last = chain->members[chain->count - 1];
  g_autoptr (GError) error = NULL;

  if ((last->flow == GST_FLOW_OK && !draw_early (chain, last)) || !wait_for_all (chain, &error)) {
    /* What failed may be anyone's work, so no result can be trusted. */
    for (gint i = 0; i < chain->submitted; i++) {
      if (chain->members[i]->drawer.stream)
        gcv_stream_discard (chain->members[i]->drawer.stream);
    }
    chain->members[0]->error = error ? g_steal_pointer (&error) : g_steal_pointer (&last->error);
    fail_at (chain, 0);
    return 0;
  }

  const GstClockTime waited = gst_util_get_timestamp () - start;
  for (gint i = 0; i < chain->submitted; i++)
    chain->members[i]->processing_time += waited;
  return chain->submitted;
}

static gboolean
draw_late (GstCudaVisionDrawer *drawer, GstCudaVisionFrameState *state, GError **error)
{
  if (!gst_cuda_vision_drawer_choose_device (drawer, state->buffer,
          gst_cuda_vision_buffer_get_overlay (state->buffer)->pending, error) ||
      !gst_cuda_vision_drawer_open (drawer, state, error))
    return FALSE;

  const GArray *layers = gst_cuda_vision_buffer_get_overlay (state->buffer)->pending;
  return gst_cuda_vision_drawer_collect (
      drawer, gst_cuda_vision_drawer_submit (drawer, layers, NULL, error), error);
}

static gboolean
settle_overlays (Chain *chain, Member *member)
{
  GstCudaVisionFrameState *state = &chain->state;
  const gboolean drawn = chain->drawn_early && !state->vetoed;

  if (!gst_cuda_vision_buffer_has_pending_layers (state->buffer))
    return TRUE;
  if (draws (member) && !drawn && !draw_late (&member->drawer, state, &member->error))
    return FALSE;

  GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (state->buffer);
  if (member->draw == GST_CUDA_VISION_DRAW_LATER) {
    gst_cuda_vision_layers_move (overlay->deferred, overlay->pending);
  } else if (draws (member)) {
    GST_LOG_OBJECT (member->element, "drew %u layers %s the wait", overlay->pending->len,
        drawn ? "before" : "after");
    g_array_set_size (overlay->pending, 0);
    overlay->drawn = TRUE;
    overlay->drawn_as_last |= member->draw == GST_CUDA_VISION_DRAW_AUTO;
  }
  return TRUE;
}

static gboolean
collect_member (Chain *chain, Member *member)
{
  const GstClockTime start = begin_turn (member);
  /* A download would also happen on the next map, but its failure could not be reported there. */
  const gboolean ok = member->klass->collect (member, &chain->state, &member->error) &&
      settle_overlays (chain, member) &&
      (member->followed || gst_cuda_vision_mirror_download (chain->state.buffer, &member->error));

  end_turn (member, start);
  return ok;
}

static void
collect_members (Chain *chain, gint count)
{
  gint next = 0;

  while (next < count) {
    if (!collect_member (chain, chain->members[next++])) {
      fail_at (chain, next - 1);
      break;
    }
  }
  for (; next < chain->submitted; next++)
    chain->members[next]->klass->abandon (chain->members[next]);
}

static void
hand_out_tickets (const Chain *chain)
{
  static _Atomic guint64 tickets;
  const guint64 ticket = ++tickets;

  if (chain->reached > 1)
    gst_cuda_vision_buffer_ensure_overlay (chain->state.buffer)->ticket = ticket;
  for (gint i = 1; i < chain->count; i++) {
    chain->members[i]->ticket = i < chain->reached ? ticket : 0;
    release_claim (chain->members[i]);
  }
}

/* Not past a probe, whose owner may expect to write to the memory as it is. */
static void
pass_on_motion (const Chain *chain)
{
  const Member *last = chain->members[chain->count - 1];

  if (chain->state.motion && chain->reached == chain->count && last->flow == GST_FLOW_OK &&
      last->followed_closely && !draws (last) && !chain->state.ends_chain &&
      is_clear (last->element->srcpad))
    gst_cuda_vision_buffer_add_motion (chain->state.buffer, chain->state.motion);
}

static GstBuffer *
make_writable (GstBuffer *buffer)
{
  if (gst_buffer_is_writable (buffer))
    return buffer;

  GstBuffer *copy = gst_cuda_vision_buffer_copy_shallow (buffer);
  /* A pool that got its buffer back while we use the memory would allocate GPU memory anew. */
  if (buffer->pool && gst_cuda_vision_interop_get_context (buffer))
    gst_buffer_add_parent_buffer_meta (copy, buffer);
  gst_buffer_unref (buffer);
  return copy;
}

static GstBuffer *
run_chain (Member *first, GstBuffer *buffer)
{
  g_autoptr (GPtrArray) replaced =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autoptr (GArray) layers = gst_cuda_vision_layers_new ();
  Chain chain = { .state = { make_writable (buffer), replaced, &first->info, .layers = layers } };
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (chain.state.buffer);
  g_autoptr (GcvMotion) motion = gst_cuda_vision_buffer_take_motion (chain.state.buffer);
  Member *member = first;

  chain.state.motion = motion;
  if (gst_cuda_vision_interop_get_context (chain.state.buffer) &&
      gst_cuda_vision_is_straight_from_decoder (first->element->sinkpad))
    GST_BUFFER_FLAG_SET (chain.state.buffer, GST_CUDA_VISION_BUFFER_FLAG_DECODED);
  gst_cuda_vision_geometry_enter (&first->geometry, first->element->sinkpad, chain.state.buffer);
  if (overlay)
    gst_cuda_vision_layers_add_all (layers, overlay->pending);
  while (member && submit_member (&chain, member))
    member = claim_next (member, &chain.state);
  GST_LOG_OBJECT (first->element, "runs a chain of %d", chain.count);

  /* While the GPU is busy, and again only if that has not left the meta after all regions. */
  const GstCudaVisionGeometry *geometry = &chain.members[chain.count - 1]->geometry;
  gst_cuda_vision_geometry_leave (geometry, chain.state.buffer);
  collect_members (&chain, finish_work (&chain));
  gst_cuda_vision_frame_state_leave (&chain.state);
  if (gst_buffer_get_meta (chain.state.buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))
    gst_cuda_vision_geometry_leave (geometry, chain.state.buffer);
  GST_BUFFER_FLAG_UNSET (chain.state.buffer, GST_CUDA_VISION_BUFFER_FLAG_DECODED);
  pass_on_motion (&chain);
  g_datalist_clear (&chain.state.offers);
  g_datalist_clear (&chain.state.coming_regions);
  hand_out_tickets (&chain);
  return chain.state.buffer;
}

GstBuffer *
gst_cuda_vision_member_process (Member *member, GstBuffer *buffer)
{
  if (!gst_cuda_vision_member_has_done (member, buffer)) {
    const gboolean slept = gcv_set_waits_sleep (member->live);

    buffer = run_chain (member, buffer);
    gcv_set_waits_sleep (slept);
  }
  member->ticket = 0;
  return buffer;
}
