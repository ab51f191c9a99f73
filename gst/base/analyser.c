/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/analyser-private.h"
#include "gst/base/settings.h"

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCudaVisionAnalyser, gst_cuda_vision_analyser, GST_TYPE_CUDA_VISION_FILTER)
#define PARENT_CLASS gst_cuda_vision_analyser_parent_class

GstCudaVisionAnalyserPrivate *
gst_cuda_vision_analyser_get_private (gpointer self)
{
  return gst_cuda_vision_analyser_get_instance_private (self);
}

void
gst_cuda_vision_analyser_post (GstCudaVisionAnalyser *self, GstStructure *structure)
{
  gst_structure_set (
      structure, "result-name", G_TYPE_STRING, PRIVATE (self)->snapshot->result_name, NULL);
  gst_element_post_message (
      GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), structure));
}

gint64
gst_cuda_vision_analyser_count_second_frames (GstCudaVisionAnalyser *self, guint64 epoch)
{
  return gst_cuda_vision_second_input_count_frames (PRIVATE (self)->second_input, epoch);
}

static gboolean
gst_cuda_vision_analyser_can_join (GstCudaVisionFilter *filter, GstCudaVisionFrameState *state)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (filter);

  GST_OBJECT_LOCK (filter);
  const GQuark roi_type = gst_cuda_vision_mask_settings_get_roi_type (&priv->settings->mask);
  GST_OBJECT_UNLOCK (filter);

  gst_cuda_vision_mask_set_roi_type (&priv->mask, roi_type);
  return !g_datalist_id_get_data (&state->coming_regions, roi_type) &&
      !gst_cuda_vision_second_input_may_hold (priv->second_input);
}

static gboolean
gst_cuda_vision_analyser_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstCudaVisionAnalyser *self = GST_CUDA_VISION_ANALYSER (transform);
  g_autoptr (GError) error = NULL;
  const GstSegment *segment;

  gst_cuda_vision_second_input_sink_event (PRIVATE (self)->second_input, event);
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      PRIVATE (self)->restart = TRUE;
      break;
    case GST_EVENT_SEGMENT:
      gst_event_parse_segment (event, &segment);
      PRIVATE (self)->restart |= segment->rate != transform->segment.rate;
      PRIVATE (self)->new_segment |=
          segment->start != transform->segment.start || segment->base != transform->segment.base;
      break;
    case GST_EVENT_EOS:
      gst_cuda_vision_mask_conclude (&PRIVATE (self)->mask, GST_ELEMENT (self));
      if (CLASS (self)->end_of_stream && !CLASS (self)->end_of_stream (self, &error))
        gst_cuda_vision_post_error (self, error);
      gst_cuda_vision_second_input_end (PRIVATE (self)->second_input);
      break;
    default:
      break;
  }
  return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->sink_event (transform, event);
}

static gboolean
answer_context (GstCudaVisionAnalyser *self, GstQuery *query)
{
  return GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT &&
      gst_cuda_vision_backend_answer (&PRIVATE (self)->backend, query);
}

static gboolean
gst_cuda_vision_analyser_query (
    GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  return answer_context (GST_CUDA_VISION_ANALYSER (transform), query) ||
      gst_cuda_vision_second_input_query (PRIVATE (transform)->second_input, direction, query);
}

static gboolean
answer_side_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return answer_context (GST_CUDA_VISION_ANALYSER (parent), query);
  gst_cuda_vision_filter_answer_allocation (GST_CUDA_VISION_FILTER (parent), query);
  return TRUE;
}

static gboolean
gst_cuda_vision_analyser_src_event (GstBaseTransform *transform, GstEvent *event)
{
  return gst_cuda_vision_second_input_src_event (PRIVATE (transform)->second_input, event);
}

static GstFlowReturn
gst_cuda_vision_analyser_submit_input_buffer (
    GstBaseTransform *transform, gboolean is_discont, GstBuffer *buffer)
{
  return gst_cuda_vision_second_input_submit_input_buffer (
      PRIVATE (transform)->second_input, is_discont, buffer);
}

static GstPad *
gst_cuda_vision_analyser_request_new_pad (
    GstElement *element, GstPadTemplate *pad_template, const gchar *name, const GstCaps *caps)
{
  return gst_cuda_vision_second_input_request_pad (PRIVATE (element)->second_input, pad_template);
}

static void
gst_cuda_vision_analyser_release_pad (GstElement *element, GstPad *pad)
{
  gst_cuda_vision_second_input_release_pad (PRIVATE (element)->second_input, pad);
}

static GstStateChangeReturn
gst_cuda_vision_analyser_change_state (GstElement *element, GstStateChange transition)
{
  gst_cuda_vision_second_input_change_state (PRIVATE (element)->second_input, transition);
  return GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
}

static void
gst_cuda_vision_analyser_set_context (GstElement *element, GstContext *context)
{
  gst_cuda_vision_backend_set_context (&PRIVATE (element)->backend, context);
  GST_ELEMENT_CLASS (PARENT_CLASS)->set_context (element, context);
}

static gboolean
gst_cuda_vision_analyser_stop (GstBaseTransform *transform)
{
  gst_cuda_vision_second_input_stop (PRIVATE (transform)->second_input);
  gst_cuda_vision_analyser_close (GST_CUDA_VISION_ANALYSER (transform));
  return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->stop (transform);
}

/* A bad reference file fails the change of state, as it would in a filesrc. */
static gboolean
gst_cuda_vision_analyser_start (GstBaseTransform *transform)
{
  GstCudaVisionAnalyser *self = GST_CUDA_VISION_ANALYSER (transform);
  g_autoptr (GError) error = NULL;

  if (gst_cuda_vision_analyser_open (self, &error))
    return TRUE;

  gst_cuda_vision_post_error (self, error);
  GST_BASE_TRANSFORM_GET_CLASS (self)->stop (transform);
  return FALSE;
}

static void
gst_cuda_vision_analyser_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCudaVisionAnalyserClass *klass = CLASS (object);
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (object);
  g_autoptr (GSList) side_effects = NULL;

  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_set (klass->settings, priv->settings, id, value);
  if (klass->setting_written &&
      g_array_index (klass->settings, GstCudaVisionSetting, id - 1).offset >=
          offsetof (Settings, own)) {
    g_autofree Settings *before =
        g_memdup2 (priv->settings, sizeof (Settings) + klass->settings_size);

    klass->setting_written (GST_CUDA_VISION_ANALYSER (object), priv->settings->own, pspec);
    side_effects = gst_cuda_vision_settings_compare (klass->settings, before, priv->settings);
  }
  priv->settings->reference.location_writes += g_str_equal (pspec->name, "reference-location");
  priv->settings->mask.location_writes += g_str_equal (pspec->name, "mask-location");
  priv->settings_written = TRUE;
  GST_OBJECT_UNLOCK (object);

  for (const GSList *item = side_effects; item; item = item->next)
    g_object_notify_by_pspec (object, item->data);
  if (g_str_equal (pspec->name, "pairing-timeout") || g_str_equal (pspec->name, "pairing-offset"))
    gst_element_post_message (GST_ELEMENT (object), gst_message_new_latency (GST_OBJECT (object)));
}

static void
gst_cuda_vision_analyser_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_get (CLASS (object)->settings, PRIVATE (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

/* Not in init, where the instance does not know its final class yet. */
static void
gst_cuda_vision_analyser_constructed (GObject *object)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (object);
  const gsize size = sizeof (Settings) + CLASS (object)->settings_size;

  priv->settings = g_malloc0 (size);
  priv->snapshot = g_malloc0 (size);
  priv->settings_written = TRUE;
  gst_cuda_vision_settings_init (CLASS (object)->settings, priv->settings);
  priv->second_input = gst_cuda_vision_second_input_new (
      GST_BASE_TRANSFORM (object), PARENT_CLASS, &priv->settings->pairing, answer_side_query);
  if (CLASS (object)->has_reference)
    priv->reference = gst_cuda_vision_reference_new (CLASS (object)->keeps_pixels);
  G_OBJECT_CLASS (PARENT_CLASS)->constructed (object);
}

static void
gst_cuda_vision_analyser_finalize (GObject *object)
{
  GstCudaVisionAnalyserPrivate *priv = PRIVATE (object);

  gst_cuda_vision_settings_clear (CLASS (object)->settings, priv->settings);
  gst_cuda_vision_settings_clear (CLASS (object)->settings, priv->snapshot);
  g_clear_pointer (&priv->reference, gst_cuda_vision_reference_free);
  gst_cuda_vision_second_input_free (priv->second_input);
  g_free (priv->settings);
  g_free (priv->snapshot);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

void
gst_cuda_vision_analyser_class_add_setting (
    GstCudaVisionAnalyserClass *klass, gsize offset, GParamSpec *pspec)
{
  gst_cuda_vision_settings_install (
      klass->settings, G_OBJECT_CLASS (klass), offsetof (Settings, own) + offset, pspec);
}

void
gst_cuda_vision_analyser_class_set_algorithm (GstCudaVisionAnalyserClass *klass,
    const gchar *algorithm, GType overlay_flags, guint default_overlay, gsize settings_size)
{
  G_OBJECT_CLASS (klass)->set_property = gst_cuda_vision_analyser_set_property;
  G_OBJECT_CLASS (klass)->get_property = gst_cuda_vision_analyser_get_property;
  klass->algorithm = algorithm;
  klass->settings_size = settings_size;
  klass->settings = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionSetting));
  gst_cuda_vision_properties_install_common (
      klass->settings, G_OBJECT_CLASS (klass), algorithm, overlay_flags, default_overlay);
}

void
gst_cuda_vision_analyser_class_add_second_input (
    GstCudaVisionAnalyserClass *klass, const gchar *name, const gchar *caps_string)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (caps_string);

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      GST_ELEMENT_CLASS (klass), gst_pad_template_new (name, GST_PAD_SINK, GST_PAD_REQUEST, caps));
  gst_cuda_vision_properties_install_pairing (
      klass->settings, G_OBJECT_CLASS (klass), klass->keeps_pixels);
}

void
gst_cuda_vision_analyser_class_add_reference (
    GstCudaVisionAnalyserClass *klass, gboolean keeps_pixels)
{
  klass->has_reference = TRUE;
  klass->keeps_pixels = keeps_pixels;
  gst_cuda_vision_analyser_class_add_second_input (klass, "reference", GST_CUDA_VISION_CAPS);
  gst_cuda_vision_properties_install_reference (klass->settings, G_OBJECT_CLASS (klass));
}

void
gst_cuda_vision_analyser_class_add_mask (GstCudaVisionAnalyserClass *klass)
{
  gst_cuda_vision_properties_install_mask (klass->settings, G_OBJECT_CLASS (klass));
}

static void
gst_cuda_vision_analyser_class_init (GstCudaVisionAnalyserClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = gst_cuda_vision_analyser_constructed;
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_vision_analyser_finalize;
  GST_ELEMENT_CLASS (klass)->set_context = gst_cuda_vision_analyser_set_context;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cuda_vision_analyser_change_state;
  GST_ELEMENT_CLASS (klass)->request_new_pad = gst_cuda_vision_analyser_request_new_pad;
  GST_ELEMENT_CLASS (klass)->release_pad = gst_cuda_vision_analyser_release_pad;
  transform_class->submit_input_buffer = gst_cuda_vision_analyser_submit_input_buffer;
  transform_class->src_event = gst_cuda_vision_analyser_src_event;
  transform_class->start = gst_cuda_vision_analyser_start;
  transform_class->stop = gst_cuda_vision_analyser_stop;
  transform_class->sink_event = gst_cuda_vision_analyser_sink_event;
  transform_class->query = gst_cuda_vision_analyser_query;
  GST_CUDA_VISION_FILTER_CLASS (klass)->can_join = gst_cuda_vision_analyser_can_join;
  GST_CUDA_VISION_FILTER_CLASS (klass)->submit = gst_cuda_vision_analyser_submit;
  GST_CUDA_VISION_FILTER_CLASS (klass)->collect = gst_cuda_vision_analyser_collect;
  GST_CUDA_VISION_FILTER_CLASS (klass)->abandon = gst_cuda_vision_analyser_abandon;
  GST_CUDA_VISION_FILTER_CLASS (klass)->finish = gst_cuda_vision_analyser_finish;
}

static void
gst_cuda_vision_analyser_init (GstCudaVisionAnalyser *self)
{
  PRIVATE (self)->backend =
      (GstCudaVisionBackend){ .element = GST_ELEMENT (self), .device_id = -1 };
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
}
