/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/sharpest.h"

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>
#include <math.h>

#define ROW_STEP 8
/* What a frame halfway between two sampling times loses, so that equally sharp ones stay evenly
 * spaced. */
#define DISTANCE_PENALTY 0.25

G_DECLARE_FINAL_TYPE (LaunchSharpest, launch_sharpest, LAUNCH, SHARPEST, GstBaseTransform)

struct _LaunchSharpest
{
  GstBaseTransform parent;

  gdouble rate;
  const gchar *input;
  gboolean warned;
  GstVideoInfo info;

  GstClockTime start;
  /* The best so far for this sampling time. */
  gint64 sample;
  GstBuffer *best;
  gdouble best_score;
};

G_DEFINE_TYPE (LaunchSharpest, launch_sharpest, GST_TYPE_BASE_TRANSFORM)

/* Luma or green. Every format unpacks to four components of 8 or 16 bits. */
static void
read_row (const GstVideoFrame *frame, gint y, guint16 *scratch, gfloat *row)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const gboolean deep = gst_video_format_get_info (format->unpack_format)->bits > 8;
  const gsize component = GST_VIDEO_FORMAT_INFO_IS_RGB (format) ? 2 : 1;

  format->unpack_func (format, GST_VIDEO_PACK_FLAG_NONE, scratch, frame->data, frame->info.stride,
      0, y, frame->info.width);
  for (gsize x = 0; x < (gsize) frame->info.width; x++)
    row[x] = deep ? scratch[4 * x + component] : ((const guint8 *) scratch)[4 * x + component];
}

/* The geometric mean of the gradient's energy along the two axes: motion blurs only one. */
static gdouble
measure_sharpness (const GstVideoInfo *info, GstBuffer *buffer)
{
  g_autofree guint16 *scratch = g_new (guint16, (gsize) 4 * GST_ROUND_UP_8 (info->width));
  g_autofree gfloat *row = g_new0 (gfloat, info->width), *below = g_new0 (gfloat, info->width);
  gdouble across = 0, down = 0;
  GstVideoFrame frame;

  if (!gst_video_frame_map (&frame, info, buffer, GST_MAP_READ))
    return 0;
  /* An odd row and the next never straddle a codec's block edge if the step is a multiple of 4. */
  for (gint y = 1; y + 1 < info->height; y += ROW_STEP) {
    read_row (&frame, y, scratch, row);
    read_row (&frame, y + 1, scratch, below);
    for (gint x = 0; x + 1 < info->width; x++) {
      across += (row[x + 1] - row[x]) * (row[x + 1] - row[x]);
      down += (below[x] - row[x]) * (below[x] - row[x]);
    }
  }
  gst_video_frame_unmap (&frame);
  return sqrt (across * down);
}

static GstFlowReturn
launch_sharpest_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  LaunchSharpest *self = LAUNCH_SHARPEST (transform);
  g_autoptr (GstBuffer) buffer = g_steal_pointer (&transform->queued_buf);

  if (!buffer)
    return GST_FLOW_OK;

  const GstClockTime time =
      gst_segment_to_running_time (&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
  if (!GST_CLOCK_TIME_IS_VALID (time)) {
    if (!self->warned)
      launch_post_warning (self, _ ("%s has no timestamps, so every frame is taken"), self->input);
    self->warned = TRUE;
    if (self->best)
      gst_pad_push (transform->srcpad, g_steal_pointer (&self->best));
    *output = g_steal_pointer (&buffer);
    return GST_FLOW_OK;
  }
  if (!GST_CLOCK_TIME_IS_VALID (self->start))
    self->start = time;

  const gdouble place = self->rate * (gdouble) GST_CLOCK_DIFF (self->start, time) / GST_SECOND;
  const gint64 sample = llround (place);
  const gdouble score = measure_sharpness (&self->info, buffer) *
      (1 - 2 * DISTANCE_PENALTY * fabs (place - (gdouble) sample));

  if (sample != self->sample)
    *output = g_steal_pointer (&self->best);
  if (!self->best || score > self->best_score) {
    gst_buffer_replace (&self->best, buffer);
    self->best_score = score;
    self->sample = sample;
  }
  return GST_FLOW_OK;
}

static gboolean
launch_sharpest_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  LaunchSharpest *self = LAUNCH_SHARPEST (transform);
  const GstEventType type = GST_EVENT_TYPE (event);

  if (self->best && (type == GST_EVENT_EOS || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT))
    gst_pad_push (transform->srcpad, g_steal_pointer (&self->best));
  return GST_BASE_TRANSFORM_CLASS (launch_sharpest_parent_class)->sink_event (transform, event);
}

static gboolean
launch_sharpest_set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  return gst_video_info_from_caps (&LAUNCH_SHARPEST (transform)->info, in);
}

static gboolean
launch_sharpest_stop (GstBaseTransform *transform)
{
  gst_clear_buffer (&LAUNCH_SHARPEST (transform)->best);
  return TRUE;
}

static void
launch_sharpest_class_init (LaunchSharpestClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  launch_add_raw_video_templates (GST_ELEMENT_CLASS (klass));
  transform_class->generate_output = launch_sharpest_generate_output;
  transform_class->sink_event = launch_sharpest_sink_event;
  transform_class->set_caps = launch_sharpest_set_caps;
  transform_class->stop = launch_sharpest_stop;
}

static void
launch_sharpest_init (LaunchSharpest *self)
{
  self->start = GST_CLOCK_TIME_NONE;
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}

GstElement *
launch_sharpest_new (gdouble rate, const gchar *input)
{
  LaunchSharpest *self = g_object_new (launch_sharpest_get_type (), NULL);

  self->rate = rate;
  self->input = input;
  return GST_ELEMENT (self);
}
