/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/headers.h"

/* From the type of MP4's "moov" box, whose first child is the movie header. */
#define MOVIE_HEADER_TYPE 8
#define MOVIE_VERSION 12
#define MOVIE_TIMES 16
#define MOVIE_SIZE (MOVIE_TIMES + 28)

/* From the type of AVI's "strh" chunk, to the BITMAPINFOHEADER in the "strf" chunk after it. */
#define STREAM_TYPE 8
#define STREAM_FORMAT 64
#define BITMAP_HEIGHT (STREAM_FORMAT + 16)
#define BITMAP_COMPRESSION (STREAM_FORMAT + 24)
#define STREAM_SIZE (BITMAP_COMPRESSION + 4)

/* Looks for @size bytes that start with @type and have @inner_type at @inner, and copies them to
 * @bytes. Returns their offset in the probe's buffer, or -1. */
static gssize
find_header (GstPadProbeInfo *info, const gchar *type, const gchar *inner_type, gsize inner,
    guint8 *bytes, gsize size)
{
  gssize offset = -1;
  GstMapInfo map;

  if (!gst_buffer_map (info->data, &map, GST_MAP_READ))
    return -1;
  for (gsize at = 0; offset < 0 && at + size <= map.size; at++) {
    if (memcmp (map.data + at, type, 4) == 0 &&
        memcmp (map.data + at + inner, inner_type, 4) == 0) {
      memcpy (bytes, map.data + at, size);
      offset = (gssize) at;
    }
  }
  gst_buffer_unmap (info->data, &map);
  return offset;
}

static GstPadProbeReturn
replace_header (GstPadProbeInfo *info, gssize offset, const guint8 *bytes, gsize size)
{
  info->data = gst_buffer_make_writable (info->data);
  gst_buffer_fill (info->data, (gsize) offset, bytes, size);
  return GST_PAD_PROBE_REMOVE;
}

/* A file that was trimmed without encoding starts at a key frame, and an edit list hides what
 * precedes the cut. The qtdemux of GStreamer 1.22 counts the hidden part towards the movie's
 * duration, and so loses as much of the end. With no duration, it ends each track by its edits. */
static GstPadProbeReturn
take_mp4_duration (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchHeader *header = data;
  guint8 movie[MOVIE_SIZE];
  const gssize offset = find_header (info, "moov", "mvhd", MOVIE_HEADER_TYPE, movie, sizeof movie);

  if (offset < 0)
    return GST_PAD_PROBE_OK;

  /* Two dates, the ticks in a second, and the duration in ticks. */
  const gsize width = movie[MOVIE_VERSION] == 1 ? 8 : 4;
  guint8 *field = movie + MOVIE_TIMES + 2 * width + 4;
  const guint32 rate = GST_READ_UINT32_BE (field - 4);
  const guint64 ticks = width == 8 ? GST_READ_UINT64_BE (field) : GST_READ_UINT32_BE (field);

  if (rate > 0 && ticks != (width == 8 ? G_MAXUINT64 : G_MAXUINT32))
    header->duration = gst_util_uint64_scale (ticks, GST_SECOND, rate);
  header->lacks_index = FALSE;
  memset (field, 0, width);
  return replace_header (info, offset, movie, sizeof movie);
}

/* FFmpeg stores uncompressed RGB from the top down, and says so by a negative height. avidemux
 * turns it over regardless, and derives a negative pixel aspect ratio. */
static GstPadProbeReturn
take_avi_direction (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchHeader *header = data;
  guint8 stream[STREAM_SIZE];
  const gssize offset = find_header (info, "strh", "vids", STREAM_TYPE, stream, sizeof stream);

  if (offset < 0)
    return GST_PAD_PROBE_OK;

  const guint32 height = GST_READ_UINT32_LE (stream + BITMAP_HEIGHT);
  if (memcmp (stream + STREAM_FORMAT, "strf", 4) != 0 || height <= G_MAXINT32 ||
      GST_READ_UINT32_LE (stream + BITMAP_COMPRESSION) != 0)
    return GST_PAD_PROBE_REMOVE;
  header->is_upside_down = TRUE;
  GST_WRITE_UINT32_LE (stream + BITMAP_HEIGHT, -height);
  return replace_header (info, offset, stream, sizeof stream);
}

/* Asked further downstream, a parser might answer with an estimate. */
static GstPadProbeReturn
ask_duration (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchHeader *header = data;
  gint64 duration;

  if (gst_pad_query_duration (pad, GST_FORMAT_TIME, &duration) && duration > 0)
    header->duration = (GstClockTime) duration;
  return GST_PAD_PROBE_REMOVE;
}

static void
on_matroska_track (GstElement *demuxer, GstPad *pad, gpointer header)
{
  if (g_str_equal (GST_PAD_NAME (pad), "video_0"))
    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, ask_duration, header, NULL);
}

static void
on_element_added (GstBin *demuxer, GstBin *parent, GstElement *element, LaunchHeader *header)
{
  if (launch_is_element (element, "qtdemux")) {
    header->lacks_index = TRUE;
    gst_pad_add_probe (
        element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, take_mp4_duration, header, NULL);
  } else if (launch_is_element (element, "avidemux")) {
    gst_pad_add_probe (
        element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, take_avi_direction, header, NULL);
  } else if (launch_is_element (element, "matroskademux")) {
    header->start_may_move = TRUE;
    g_signal_connect (element, "pad-added", G_CALLBACK (on_matroska_track), header);
  } else if (launch_is_element (element, "flvdemux")) {
    header->start_may_move = TRUE;
  }
}

void
launch_header_watch (LaunchHeader *header, GstElement *demuxer)
{
  g_signal_connect (demuxer, "deep-element-added", G_CALLBACK (on_element_added), header);
}
