/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/y4m.h"

#include "tools/launch/common.h"

#include <gst/base/gstbaseparse.h>
#include <gst/video/video.h>

#define MAX_LINE 1024
#define MAX_SIDE 32768
#define FRAME_MARKER "FRAME"

G_DECLARE_FINAL_TYPE (LaunchY4m, launch_y4m, LAUNCH, Y4M, GstBaseParse)

struct _LaunchY4m
{
  GstBaseParse parent;

  /* As GStreamer lays a frame out, and as the file does, with no padding. */
  GstVideoInfo info, packed;
  guint64 frames;
};

G_DEFINE_TYPE (LaunchY4m, launch_y4m, GST_TYPE_BASE_PARSE)

static const struct
{
  const gchar *name, *format, *chroma_site;
} layouts[] = {
  { "420", "I420", "jpeg" },
  { "420jpeg", "I420", "jpeg" },
  { "420mpeg2", "I420", "mpeg2" },
  { "420paldv", "I420", "dv" },
  { "420p10", "I420_10LE", NULL },
  { "420p12", "I420_12LE", NULL },
  { "411", "Y41B", NULL },
  { "422", "Y42B", NULL },
  { "422p10", "I422_10LE", NULL },
  { "422p12", "I422_12LE", NULL },
  { "444", "Y444", NULL },
  { "444p10", "Y444_10LE", NULL },
  { "444p12", "Y444_12LE", NULL },
  { "444p16", "Y444_16LE", NULL },
  { "mono", "GRAY8", NULL },
  { "mono16", "GRAY16_LE", NULL },
};

/* The rest of the word that starts with @key. */
static const gchar *
find_field (GStrv words, const gchar *key, const gchar *otherwise)
{
  for (gchar **word = words + 1; *word; word++) {
    if (g_str_has_prefix (*word, key))
      return *word + strlen (key);
  }
  return otherwise;
}

static gint
read_side (GStrv words, const gchar *key)
{
  guint64 side = 0;

  g_ascii_string_to_unsigned (find_field (words, key, ""), 10, 1, MAX_SIDE, &side, NULL);
  return (gint) side;
}

/* 0:0 stands for unknown. */
static void
read_ratio (GStrv words, const gchar *key, gint *numerator, gint *denominator)
{
  gchar *end;
  const gint64 above = g_ascii_strtoll (find_field (words, key, ""), &end, 10);
  const gint64 below = *end == ':' ? g_ascii_strtoll (end + 1, NULL, 10) : 0;

  if (MIN (above, below) > 0 && MAX (above, below) <= G_MAXINT) {
    *numerator = (gint) above;
    *denominator = (gint) below;
  }
}

static void
pack (GstVideoInfo *info)
{
  info->size = 0;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    info->offset[plane] = info->size;
    info->stride[plane] =
        GST_VIDEO_INFO_COMP_WIDTH (info, plane) * GST_VIDEO_INFO_COMP_PSTRIDE (info, plane);
    info->size += (gsize) info->stride[plane] * GST_VIDEO_INFO_COMP_HEIGHT (info, plane);
  }
}

static gboolean
read_header (LaunchY4m *self, const gchar *line)
{
  g_auto (GStrv) words = g_strsplit (line, " ", 0);
  GstVideoInfo *info = &self->info;
  gsize i = 0;

  if (!words[0])
    return FALSE;

  const gint width = read_side (words, "W"), height = read_side (words, "H");
  const gchar *range = find_field (words, "XCOLORRANGE=", "");
  while (
      i < G_N_ELEMENTS (layouts) && !g_str_equal (layouts[i].name, find_field (words, "C", "420")))
    i++;
  if (i == G_N_ELEMENTS (layouts) || !width || !height ||
      !gst_video_info_set_format (
          info, gst_video_format_from_string (layouts[i].format), width, height))
    return FALSE;

  info->fps_n = 25;
  read_ratio (words, "F", &info->fps_n, &info->fps_d);
  read_ratio (words, "A", &info->par_n, &info->par_d);
  if (layouts[i].chroma_site)
    info->chroma_site = gst_video_chroma_site_from_string (layouts[i].chroma_site);
  if (*range)
    info->colorimetry.range =
        g_str_equal (range, "FULL") ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
  self->packed = *info;
  pack (&self->packed);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);
  gst_pad_set_caps (GST_BASE_PARSE_SRC_PAD (self), caps);
  return TRUE;
}

static GstClockTime
get_time (const LaunchY4m *self, guint64 frame)
{
  return gst_util_uint64_scale (frame, GST_SECOND * self->info.fps_d, self->info.fps_n);
}

static void
set_duration (LaunchY4m *self)
{
  gint64 bytes;

  if (gst_pad_peer_query_duration (GST_BASE_PARSE_SINK_PAD (self), GST_FORMAT_BYTES, &bytes) &&
      bytes > 0)
    gst_base_parse_set_duration (GST_BASE_PARSE (self), GST_FORMAT_TIME,
        (gint64) get_time (self, bytes / (self->packed.size + sizeof FRAME_MARKER)), 0);
}

static GstBuffer *
unpack (LaunchY4m *self, GstBuffer *bytes, gsize start)
{
  g_autoptr (GstBuffer) packed =
      gst_buffer_copy_region (bytes, GST_BUFFER_COPY_MEMORY, start, self->packed.size);
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, self->info.size, NULL);
  GstVideoFrame from, to;

  if (gst_video_frame_map (&from, &self->packed, packed, GST_MAP_READ)) {
    if (gst_video_frame_map (&to, &self->info, buffer, GST_MAP_WRITE)) {
      gst_video_frame_copy (&to, &from);
      gst_video_frame_unmap (&to);
    }
    gst_video_frame_unmap (&from);
  }
  GST_BUFFER_PTS (buffer) = get_time (self, self->frames++);
  GST_BUFFER_DURATION (buffer) = get_time (self, self->frames) - GST_BUFFER_PTS (buffer);
  return buffer;
}

static GstFlowReturn
fail (LaunchY4m *self, const gchar *text)
{
  GST_ELEMENT_ERROR (self, RESOURCE, READ, ("%s", text), (NULL));
  return GST_FLOW_ERROR;
}

static GstFlowReturn
ask_for (LaunchY4m *self, gsize size)
{
  if (GST_BASE_PARSE_DRAINING (self))
    return fail (self, _ ("The Y4M stream is cut short."));
  gst_base_parse_set_min_frame_size (GST_BASE_PARSE (self), size);
  return GST_FLOW_OK;
}

static GstFlowReturn
launch_y4m_handle_frame (GstBaseParse *parse, GstBaseParseFrame *frame, gint *skip)
{
  LaunchY4m *self = LAUNCH_Y4M (parse);
  gchar line[MAX_LINE];
  const gsize length = gst_buffer_extract (frame->buffer, 0, line, sizeof line);
  gchar *end = memchr (line, '\n', length);

  if (!end)
    return length < sizeof line ? ask_for (self, length + 1)
                                : fail (self, _ ("The Y4M stream is damaged."));
  *end = '\0';

  const gsize start = end + 1 - line;
  if (self->packed.size == 0) {
    if (!read_header (self, line))
      return fail (self, _ ("The Y4M header gives an unknown size or pixel format."));
    set_duration (self);
    frame->flags |= GST_BASE_PARSE_FRAME_FLAG_DROP;
    return gst_base_parse_finish_frame (parse, frame, (gint) start);
  }
  if (!g_str_has_prefix (line, FRAME_MARKER))
    return fail (self, _ ("The Y4M stream is damaged."));
  if (gst_buffer_get_size (frame->buffer) < start + self->packed.size)
    return ask_for (self, start + self->packed.size);

  frame->out_buffer = unpack (self, frame->buffer, start);
  gst_buffer_copy_into (frame->buffer, frame->out_buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_base_parse_set_min_frame_size (parse, self->packed.size + sizeof FRAME_MARKER);
  return gst_base_parse_finish_frame (parse, frame, (gint) (start + self->packed.size));
}

static void
launch_y4m_class_init (LaunchY4mClass *klass)
{
  static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE (
      "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS ("application/x-yuv4mpeg"));
  static GstStaticPadTemplate src =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw"));
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_element_class_add_static_pad_template (element_class, &sink);
  gst_element_class_add_static_pad_template (element_class, &src);
  gst_element_class_set_static_metadata (
      element_class, "Y4M parser", "Codec/Parser/Video", "Parses YUV4MPEG2", PACKAGE_NAME);
  GST_BASE_PARSE_CLASS (klass)->handle_frame = launch_y4m_handle_frame;
}

static void
launch_y4m_init (LaunchY4m *self)
{
}

void
launch_y4m_register (void)
{
  gst_element_register (NULL, "launchy4m", 2 * GST_RANK_PRIMARY, launch_y4m_get_type ());
}
