/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/upstream.h"

/* The sets are only compared by address, and hold no references. */
typedef struct
{
  GHashTable *pads, *elements, *elements_in_thread;
  gboolean has_tee, has_loose_end;
  gboolean in_thread;
} Trace;

static void follow (Trace *trace, GstPad *sink_pad);

static void
follow_item (const GValue *item, gpointer trace)
{
  follow (trace, g_value_get_object (item));
}

static void
visit (Trace *trace, GstPad *source_pad)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (source_pad);
  g_autoptr (GstPadTemplate) template = gst_pad_get_pad_template (source_pad);

  GST_OBJECT_LOCK (source_pad);
  trace->in_thread &= GST_PAD_TASK (source_pad) == NULL;
  GST_OBJECT_UNLOCK (source_pad);

  if (!element || GST_IS_BIN (element))
    return;
  g_hash_table_add (trace->elements, element);
  if (trace->in_thread)
    g_hash_table_add (trace->elements_in_thread, element);
  trace->has_tee |= template && GST_PAD_TEMPLATE_PRESENCE (template) == GST_PAD_REQUEST;
}

static void
follow (Trace *trace, GstPad *sink_pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (sink_pad);
  const gboolean was_in_thread = trace->in_thread;

  trace->has_loose_end |= peer == NULL;
  if (!peer || !g_hash_table_add (trace->pads, peer))
    return;

  visit (trace, peer);
  g_autoptr (GstIterator) links = gst_pad_iterate_internal_links (peer);
  while (links && gst_iterator_foreach (links, follow_item, trace) == GST_ITERATOR_RESYNC)
    gst_iterator_resync (links);
  trace->in_thread = was_in_thread;
}

static Trace
trace_from (GstPad *sink_pad)
{
  Trace trace = { g_hash_table_new (NULL, NULL), g_hash_table_new (NULL, NULL),
    g_hash_table_new (NULL, NULL), .in_thread = TRUE };

  follow (&trace, sink_pad);
  return trace;
}

static void
trace_clear (Trace *trace)
{
  g_hash_table_unref (trace->pads);
  g_hash_table_unref (trace->elements);
  g_hash_table_unref (trace->elements_in_thread);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Trace, trace_clear)

static gboolean
is_member (gpointer key, gpointer value, gpointer set)
{
  return g_hash_table_contains (set, key);
}

GstCudaVisionUpstream
gst_cuda_vision_trace_upstream (GstPad *main_pad, GstPad *side_pad)
{
  g_auto (Trace) own = trace_from (main_pad);
  g_auto (Trace) side = trace_from (side_pad);

  return (GstCudaVisionUpstream){
    .side_has_tee = side.has_tee,
    .common_source = g_hash_table_find (own.elements, is_member, side.elements) ||
        (own.has_loose_end && side.has_tee),
    .common_thread = g_hash_table_find (own.elements_in_thread, is_member, side.elements) != NULL,
  };
}
