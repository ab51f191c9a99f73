/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that was trimmed without encoding starts at a key frame, and an edit list hides what
 * precedes the cut. The qtdemux of GStreamer 1.22 counts the hidden part towards the movie's
 * duration, and so loses as much of the end. Without a duration, it ends each track by its edits.
 */
#include "tools/launch/mp4.h"

/* From the type of the "moov" box, whose first child is the movie header. */
#define HEADER_TYPE 8
#define HEADER_VERSION 12
#define HEADER_TIMES 16
#define HEADER_END (HEADER_TIMES + 28)

/* Returns where the "moov" box has its type, or NULL. */
static const guint8 *
find_movie (const guint8 *data, gsize size)
{
  const guint8 *end = data + size;

  while ((data = memmem (data, (gsize) (end - data), "moov", 4)) && end - data >= HEADER_END) {
    if (memcmp (data + HEADER_TYPE, "mvhd", 4) == 0)
      return data;
    data++;
  }
  return NULL;
}

static GstPadProbeReturn
take_duration (GstPad *pad, GstPadProbeInfo *info, gpointer duration)
{
  GstMapInfo map;

  if (!info->data || !gst_buffer_map (info->data, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;

  const guint8 *movie = find_movie (map.data, map.size);
  if (!movie) {
    gst_buffer_unmap (info->data, &map);
    return GST_PAD_PROBE_OK;
  }

  /* Two dates, the ticks in a second, and the duration in ticks. */
  const gsize width = movie[HEADER_VERSION] == 1 ? 8 : 4;
  const guint8 *field = movie + HEADER_TIMES + 2 * width + 4;
  const guint32 rate = GST_READ_UINT32_BE (field - 4);
  const guint64 ticks = width == 8 ? GST_READ_UINT64_BE (field) : GST_READ_UINT32_BE (field);
  const gsize offset = (gsize) (field - map.data);

  gst_buffer_unmap (info->data, &map);
  if (rate > 0 && ticks != (width == 8 ? G_MAXUINT64 : G_MAXUINT32))
    *(GstClockTime *) duration = gst_util_uint64_scale (ticks, GST_SECOND, rate);
  info->data = gst_buffer_make_writable (info->data);
  gst_buffer_memset (info->data, offset, 0, width);
  return GST_PAD_PROBE_REMOVE;
}

static void
on_element_added (GstBin *demuxer, GstBin *parent, GstElement *element, gpointer duration)
{
  if (launch_is_element (element, "qtdemux"))
    gst_pad_add_probe (
        element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, take_duration, duration, NULL);
}

void
launch_mp4_read_to_end (GstElement *demuxer, GstClockTime *duration)
{
  g_signal_connect (demuxer, "deep-element-added", G_CALLBACK (on_element_added), duration);
}
