/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/fit.h"

#include <gst/video/video.h>

/* For frames that have no rate, such as photographs. */
#define DEFAULT_DURATION (GST_SECOND / 25)
/* A muxer fails on two frames with one timestamp, which a careless remux leaves. */
#define MIN_INTERVAL (10 * GST_USECOND)
#define MAX_THREADS 4

G_DECLARE_FINAL_TYPE (LaunchFit, launch_fit, LAUNCH, FIT, GstElement)

struct _LaunchFit
{
  GstElement parent;

  GstPad *sink, *src;
  LaunchChooseFunc choose;
  gpointer data;
  gboolean follows_changes;

  GstVideoInfo in, out;
  GstSegment segment;
  gboolean has_output, must_choose;
  /* When the last frame ends, and the earliest that the next may start. */
  GstClockTime next_pts, earliest_pts;
  /* For this part of the input. */
  GstVideoConverter *converter;
  GstVideoRectangle region;

  /* Under the object lock. */
  GstClockTime end;
};

G_DEFINE_TYPE (LaunchFit, launch_fit, GST_TYPE_ELEMENT)

static gboolean
choose_output (LaunchFit *self, GstVideoRectangle region, GError **error)
{
  g_autoptr (GstCaps) picture = gst_caps_make_writable (gst_pad_get_current_caps (self->sink));

  if (region.w != self->in.width || region.h != self->in.height) {
    gst_caps_set_simple (
        picture, "width", G_TYPE_INT, region.w, "height", G_TYPE_INT, region.h, NULL);
    gst_caps_set_features_simple (picture, NULL);
  }

  g_autoptr (GstCaps) caps = self->choose (picture, self->data, error);
  if (!caps)
    return FALSE;
  gst_video_info_from_caps (&self->out, caps);
  gst_pad_push_event (self->src, gst_event_new_caps (caps));
  if (!self->has_output)
    gst_pad_push_event (self->src, gst_event_new_segment (&self->segment));
  self->has_output = TRUE;
  self->must_choose = FALSE;
  return TRUE;
}

static GstVideoConverter *
make_converter (LaunchFit *self, GstVideoRectangle from, guint threads)
{
  GstVideoRectangle to = { 0, 0, self->out.width, self->out.height };
  GstVideoInfo out = self->out;

  /* An odd row or column is cut off, which leaves the rest sharp. */
  if (from.w - to.w >= 0 && from.w - to.w <= 1 && from.h - to.h >= 0 && from.h - to.h <= 1) {
    from.w = to.w;
    from.h = to.h;
  } else {
    const GstVideoRectangle whole = to;

    gst_video_center_rect (&from, &whole, &to, TRUE);
    /* No border for what is only rounding. */
    if (whole.w - to.w <= 2 && whole.h - to.h <= 2)
      to = whole;
  }

  /* The converter insists on these. */
  out.fps_n = self->in.fps_n;
  out.fps_d = self->in.fps_d;
  out.interlace_mode = self->in.interlace_mode;
  return gst_video_converter_new (&self->in, &out,
      gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_SRC_X, G_TYPE_INT, from.x,
          GST_VIDEO_CONVERTER_OPT_SRC_Y, G_TYPE_INT, from.y, GST_VIDEO_CONVERTER_OPT_SRC_WIDTH,
          G_TYPE_INT, from.w, GST_VIDEO_CONVERTER_OPT_SRC_HEIGHT, G_TYPE_INT, from.h,
          GST_VIDEO_CONVERTER_OPT_DEST_X, G_TYPE_INT, to.x, GST_VIDEO_CONVERTER_OPT_DEST_Y,
          G_TYPE_INT, to.y, GST_VIDEO_CONVERTER_OPT_DEST_WIDTH, G_TYPE_INT, MAX (to.w, 1),
          GST_VIDEO_CONVERTER_OPT_DEST_HEIGHT, G_TYPE_INT, MAX (to.h, 1),
          GST_VIDEO_CONVERTER_OPT_THREADS, G_TYPE_UINT, threads, NULL));
}

static gboolean
fits_already (const LaunchFit *self, GstVideoRectangle region)
{
  return self->in.finfo == self->out.finfo && self->in.width == self->out.width &&
      self->in.height == self->out.height && region.w == self->in.width &&
      region.h == self->in.height &&
      gst_video_colorimetry_is_equal (&self->in.colorimetry, &self->out.colorimetry);
}

static GstBuffer *
convert (LaunchFit *self, GstBuffer *input, GstVideoRectangle region, GError **error)
{
  g_autoptr (GstBuffer) output = gst_buffer_new_allocate (NULL, self->out.size, NULL);
  GstVideoFrame from, to;
  gboolean ok = FALSE;

  if (memcmp (&region, &self->region, sizeof region) != 0)
    g_clear_pointer (&self->converter, gst_video_converter_free);
  /* A crop window moves, and starting threads for each place would cost more than they save. */
  if (!self->converter)
    self->converter = make_converter (self, region,
        gst_buffer_get_video_crop_meta (input) ? 1 : MIN (g_get_num_processors (), MAX_THREADS));
  self->region = region;

  if (self->converter && gst_video_frame_map (&from, &self->in, input, GST_MAP_READ)) {
    if ((ok = gst_video_frame_map (&to, &self->out, output, GST_MAP_WRITE))) {
      gst_video_converter_frame (self->converter, &from, &to);
      gst_video_frame_unmap (&to);
    }
    gst_video_frame_unmap (&from);
  }
  if (!ok) {
    launch_fail (error, LAUNCH_FAILED, _ ("cannot convert a frame from %s to %s"),
        GST_VIDEO_INFO_NAME (&self->in), GST_VIDEO_INFO_NAME (&self->out));
    return NULL;
  }
  gst_buffer_copy_into (output, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  return g_steal_pointer (&output);
}

static GstBuffer *
stamp (LaunchFit *self, GstBuffer *buffer)
{
  buffer = gst_buffer_make_writable (buffer);
  if (!GST_BUFFER_PTS_IS_VALID (buffer))
    GST_BUFFER_PTS (buffer) = MAX (self->next_pts, self->segment.start);
  GST_BUFFER_PTS (buffer) = MAX (GST_BUFFER_PTS (buffer), self->earliest_pts);
  self->earliest_pts = GST_BUFFER_PTS (buffer) + MIN_INTERVAL;
  if (!GST_BUFFER_DURATION_IS_VALID (buffer))
    GST_BUFFER_DURATION (buffer) = self->in.fps_n > 0
        ? gst_util_uint64_scale_int (GST_SECOND, self->in.fps_d, self->in.fps_n)
        : DEFAULT_DURATION;
  self->next_pts = GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer);
  return buffer;
}

static GstFlowReturn
launch_fit_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  LaunchFit *self = LAUNCH_FIT (parent);
  g_autoptr (GstBuffer) input = buffer;
  g_autoptr (GError) error = NULL;
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (input);
  GstVideoRectangle region = { 0, 0, self->in.width, self->in.height };
  GstBuffer *output = NULL;

  if (crop)
    region = (GstVideoRectangle){ (gint) crop->x, (gint) crop->y, (gint) crop->width,
      (gint) crop->height };
  if (!self->must_choose || choose_output (self, region, &error))
    output = fits_already (self, region) ? g_steal_pointer (&input)
                                         : convert (self, input, region, &error);
  if (!output) {
    launch_post_error (self, error);
    return GST_FLOW_ERROR;
  }

  const GstFlowReturn flow = gst_pad_push (self->src, stamp (self, output));
  if (flow != GST_FLOW_NOT_NEGOTIATED)
    return flow;
  /* Otherwise the input would get the blame. */
  launch_fail (&error, LAUNCH_FAILED, _ ("the output does not take %s frames of %dx%d"),
      GST_VIDEO_INFO_NAME (&self->out), self->out.width, self->out.height);
  launch_post_error (self, error);
  return GST_FLOW_ERROR;
}

static void
note_end (LaunchFit *self)
{
  g_autoptr (GError) error = NULL;
  guint64 end = GST_CLOCK_TIME_NONE;

  if (!self->has_output) {
    launch_fail (&error, LAUNCH_FAILED, _ ("no frame came out of the elements"));
    launch_post_error (self, error);
    return;
  }
  gst_segment_to_running_time_full (&self->segment, GST_FORMAT_TIME, self->next_pts, &end);
  GST_OBJECT_LOCK (self);
  self->end = end;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
launch_fit_sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  LaunchFit *self = LAUNCH_FIT (parent);
  gboolean forward = self->has_output, ok = TRUE;
  GstCaps *caps;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      ok = gst_video_info_from_caps (&self->in, caps);
      g_clear_pointer (&self->converter, gst_video_converter_free);
      self->must_choose |= self->follows_changes;
      forward = FALSE;
      break;
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &self->segment);
      self->earliest_pts = 0;
      if (self->segment.format != GST_FORMAT_TIME)
        gst_segment_init (&self->segment, GST_FORMAT_TIME);
      break;
    case GST_EVENT_STREAM_START:
      forward = !self->has_output;
      break;
    case GST_EVENT_TAG:
      /* They give the input's codec and bit rate, and a rotation that has been applied. */
      forward = FALSE;
      break;
    case GST_EVENT_EOS:
      note_end (self);
      break;
    default:
      break;
  }
  if (forward)
    return gst_pad_event_default (pad, parent, event);
  gst_event_unref (event);
  return ok;
}

static gboolean
launch_fit_sink_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return gst_pad_query_default (pad, parent, query);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

static gboolean
launch_fit_src_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) != GST_EVENT_RECONFIGURE)
    return gst_pad_event_default (pad, parent, event);
  gst_event_unref (event);
  return TRUE;
}

static void
launch_fit_finalize (GObject *object)
{
  g_clear_pointer (&LAUNCH_FIT (object)->converter, gst_video_converter_free);
  G_OBJECT_CLASS (launch_fit_parent_class)->finalize (object);
}

static void
launch_fit_class_init (LaunchFitClass *klass)
{
  launch_add_raw_video_templates (GST_ELEMENT_CLASS (klass));
  G_OBJECT_CLASS (klass)->finalize = launch_fit_finalize;
}

static void
launch_fit_init (LaunchFit *self)
{
  GstElement *element = GST_ELEMENT (self);

  self->sink = gst_pad_new_from_template (gst_element_get_pad_template (element, "sink"), "sink");
  self->src = gst_pad_new_from_template (gst_element_get_pad_template (element, "src"), "src");
  gst_pad_set_chain_function (self->sink, launch_fit_chain);
  gst_pad_set_event_function (self->sink, launch_fit_sink_event);
  gst_pad_set_query_function (self->sink, launch_fit_sink_query);
  gst_pad_set_event_function (self->src, launch_fit_src_event);
  gst_element_add_pad (element, self->sink);
  gst_element_add_pad (element, self->src);

  gst_segment_init (&self->segment, GST_FORMAT_TIME);
  self->must_choose = TRUE;
  self->end = GST_CLOCK_TIME_NONE;
}

GstElement *
launch_fit_new (LaunchChooseFunc choose, gpointer data, gboolean follows_changes)
{
  LaunchFit *self = g_object_new (launch_fit_get_type (), NULL);

  self->choose = choose;
  self->data = data;
  self->follows_changes = follows_changes;
  return GST_ELEMENT (self);
}

GstClockTime
launch_fit_get_end (GstElement *fit)
{
  GST_OBJECT_LOCK (fit);
  const GstClockTime end = LAUNCH_FIT (fit)->end;
  GST_OBJECT_UNLOCK (fit);
  return end;
}
