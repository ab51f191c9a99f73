/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/neighbours.h"

#include <gst/base/base.h>

#define MAX_PADS 1000

typedef struct
{
  /* Returns FALSE to go no further than @element. */
  gboolean (*visit) (GstElement *element, gpointer data);
  gpointer data;
  /* A pipeline may have a loop. */
  gint pads_left;
  gboolean passed_probe;
} Walk;

/* Visits the elements beyond @pad, the nearest first, through bins and along every branch. */
static void walk_from (Walk *walk, GstPad *pad);

/* NOLINTBEGIN(misc-no-recursion) */
static gboolean
forward (GstPad *pad, gpointer walk)
{
  walk_from (walk, pad);
  return FALSE;
}

static gboolean
has_probe (GstPad *pad)
{
  GST_OBJECT_LOCK (pad);
  const gboolean found = pad->num_probes > 0;
  GST_OBJECT_UNLOCK (pad);
  return found;
}

static void
walk_from (Walk *walk, GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);
  g_autoptr (GstElement) element = peer ? gst_pad_get_parent_element (peer) : NULL;

  walk->passed_probe |= has_probe (pad) || (peer && has_probe (peer));
  if (peer && walk->pads_left-- > 0 &&
      (!element || GST_IS_BIN (element) || walk->visit (element, walk->data)))
    gst_pad_forward (peer, forward, walk);
}
/* NOLINTEND(misc-no-recursion) */

GcvMatrix
gst_cuda_vision_get_stretch (const GstVideoInfo *from, const GstVideoInfo *to)
{
  return gcv_matrix_scale ((gdouble) to->width / from->width, (gdouble) to->height / from->height);
}

GcvMatrix
gst_cuda_vision_get_letterbox (const GstVideoInfo *from, const GstVideoInfo *to)
{
  const guint64 across = (guint64) from->width * from->par_n * to->par_d;
  const guint64 down = (guint64) from->height * from->par_d * to->par_n;
  const guint64 fitted_height = gst_util_uint64_scale (to->width, down, across);
  const gboolean is_wider = fitted_height <= (guint64) to->height;
  const gint height = is_wider ? (gint) fitted_height : to->height;
  const gint width = is_wider ? to->width : (gint) gst_util_uint64_scale (to->height, across, down);
  const gint left = (to->width - width) / 2, top = (to->height - height) / 2;

  return gcv_matrix_multiply (gcv_matrix_shift (left, top),
      gcv_matrix_scale ((gdouble) width / from->width, (gdouble) height / from->height));
}

static gboolean
has_property (GstElement *element, const gchar *name, GType type)
{
  const GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);

  return spec && g_type_is_a (spec->value_type, type);
}

/* A boolean, an int or an enum, or 0 if there is no such property. */
static gint
get_number (GstElement *element, const gchar *name, GType type)
{
  gint value = 0;

  if (has_property (element, name, type))
    g_object_get (element, name, &value, NULL);
  return value;
}

static gboolean
find_stretcher (GstElement *element, gpointer found)
{
  *(gboolean *) found |= has_property (element, "add-borders", G_TYPE_BOOLEAN) &&
      !get_number (element, "add-borders", G_TYPE_BOOLEAN);
  return !GST_IS_VIDEO_ENCODER (element);
}

gboolean
gst_cuda_vision_is_stretched_downstream (GstPad *srcpad)
{
  gboolean found = FALSE;

  walk_from (&(Walk){ find_stretcher, &found, .pads_left = MAX_PADS }, srcpad);
  return found;
}

static gboolean
pass_queue (GstElement *element, gpointer reached)
{
  *(GType *) reached = G_OBJECT_TYPE (element);
  return g_str_equal (G_OBJECT_TYPE_NAME (element), "GstQueue");
}

gboolean
gst_cuda_vision_is_queued_to (GstPad *srcpad, GType type)
{
  GType reached = G_TYPE_NONE;

  walk_from (&(Walk){ pass_queue, &reached, .pads_left = MAX_PADS }, srcpad);
  return g_type_is_a (reached, type);
}

static gboolean
pass_queue_or_caps (GstElement *element, gpointer reached)
{
  return pass_queue (element, reached) ||
      g_str_equal (G_OBJECT_TYPE_NAME (element), "GstCapsFilter");
}

gboolean
gst_cuda_vision_is_straight_from_decoder (GstPad *sinkpad)
{
  GType reached = G_TYPE_NONE;
  Walk walk = { pass_queue_or_caps, &reached, .pads_left = MAX_PADS };

  walk_from (&walk, sinkpad);
  return g_type_is_a (reached, GST_TYPE_VIDEO_DECODER) && !walk.passed_probe;
}

typedef struct
{
  GcvMatrix transform;
  gboolean unknown;
  /* Beyond a queue, a property may have changed since the frame passed. */
  gboolean past_queue;
} Retrace;

static gboolean
get_turn (gint direction, const GstVideoInfo *from, const GstVideoInfo *to, GcvMatrix *map)
{
  /* The output's x and y, as multiples of the input's. */
  static const gint turns[][4] = {
    [GST_VIDEO_ORIENTATION_90R] = { 0, -1, 1, 0 },
    [GST_VIDEO_ORIENTATION_180] = { -1, 0, 0, -1 },
    [GST_VIDEO_ORIENTATION_90L] = { 0, 1, -1, 0 },
    [GST_VIDEO_ORIENTATION_HORIZ] = { -1, 0, 0, 1 },
    [GST_VIDEO_ORIENTATION_VERT] = { 1, 0, 0, -1 },
    [GST_VIDEO_ORIENTATION_UL_LR] = { 0, 1, 1, 0 },
    [GST_VIDEO_ORIENTATION_UR_LL] = { 0, -1, -1, 0 },
  };

  if ((guint) direction >= G_N_ELEMENTS (turns))
    return FALSE;

  const gint *t = turns[direction];
  *map = (GcvMatrix){ { t[0], t[1], t[0] + t[1] < 0 ? to->width - 1 : 0, t[2], t[3],
      t[2] + t[3] < 0 ? to->height - 1 : 0, 0, 0, 1 } };
  return to->width == (t[0] ? from->width : from->height) &&
      to->height == (t[0] ? from->height : from->width);
}

static gboolean
get_change (GstElement *element, const GstVideoInfo *from, const GstVideoInfo *to,
    gboolean past_queue, GcvMatrix *map)
{
  const gchar *kind = gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);
  const gint direction = get_number (element, "video-direction", G_TYPE_ENUM);
  const gint left = get_number (element, "left", G_TYPE_INT);
  const gint right = get_number (element, "right", G_TYPE_INT);
  const gint top = get_number (element, "top", G_TYPE_INT);
  const gint bottom = get_number (element, "bottom", G_TYPE_INT);

  if (direction != GST_VIDEO_ORIENTATION_IDENTITY)
    return !past_queue && get_turn (direction, from, to, map);
  if (left || right || top || bottom) {
    *map = gcv_matrix_shift (-left, -top);
    return !past_queue && to->width == from->width - left - right &&
        to->height == from->height - top - bottom;
  }
  if (!kind || !strstr (kind, "Scaler")) {
    *map = GCV_MATRIX_IDENTITY;
    return from->width == to->width && from->height == to->height;
  }
  *map = get_number (element, "add-borders", G_TYPE_BOOLEAN)
      ? gst_cuda_vision_get_letterbox (from, to)
      : gst_cuda_vision_get_stretch (from, to);
  return TRUE;
}

static gboolean
get_pad_info (GstPad *pad, GstVideoInfo *info)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  return caps && gst_video_info_from_caps (info, caps);
}

static gboolean
retrace_element (GstElement *element, gpointer data)
{
  Retrace *retrace = data;
  GstBaseTransform *filter = GST_IS_BASE_TRANSFORM (element) ? GST_BASE_TRANSFORM (element) : NULL;
  const GType warper = g_type_from_name ("GstGeometricTransform");
  GstVideoInfo from, to;
  GcvMatrix change;

  /* All of ours have this property, and leave the maps up to date. */
  if (has_property (element, "processing-time", G_TYPE_UINT64))
    return FALSE;
  retrace->past_queue |= has_property (element, "max-size-buffers", G_TYPE_UINT);
  retrace->unknown |=
      GST_IS_AGGREGATOR (element) || (warper && G_TYPE_CHECK_INSTANCE_TYPE (element, warper));
  if (!filter || gst_base_transform_is_passthrough (filter) ||
      !get_pad_info (filter->sinkpad, &from) || !get_pad_info (filter->srcpad, &to))
    return !retrace->unknown;

  if (get_change (element, &from, &to, retrace->past_queue, &change))
    retrace->transform = gcv_matrix_multiply (retrace->transform, change);
  else
    retrace->unknown = TRUE;
  return !retrace->unknown;
}

gboolean
gst_cuda_vision_retrace_upstream (GstPad *sinkpad, GcvMatrix *transform)
{
  Retrace retrace = { .transform = GCV_MATRIX_IDENTITY };

  walk_from (&(Walk){ retrace_element, &retrace, .pads_left = MAX_PADS }, sinkpad);
  *transform = retrace.transform;
  return !retrace.unknown;
}
