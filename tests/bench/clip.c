/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/bench.h"

#include <gst/app/app.h>

#define DECODE_TIMEOUT (10 * GST_SECOND)
#define STILL_FRAME_RATE 30

/* The copies let the decoder have its buffers back, and have the default strides. */
static GPtrArray *
decode (const gchar *path, GstVideoInfo *info, gint limit)
{
  g_autofree gchar *line = g_strdup_printf (
      "filesrc name=file ! decodebin ! video/x-raw ! videoconvert ! videoscale add-borders=false ! "
      "video/x-raw,format=NV12,width=%d,height=%d ! appsink name=sink sync=false max-buffers=2",
      info->width, info->height);
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_parse_launch (line, NULL));
  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GPtrArray) buffers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  g_object_set (file, "location", path, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while ((gint) buffers->len < limit) {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), DECODE_TIMEOUT);
    GstVideoInfo decoded;

    if (!sample || !gst_video_info_from_caps (&decoded, gst_sample_get_caps (sample)))
      break;
    info->fps_n = decoded.fps_n > 0 ? decoded.fps_n : STILL_FRAME_RATE;
    info->fps_d = decoded.fps_n > 0 ? decoded.fps_d : 1;

    GstBuffer *copy = gst_buffer_new_allocate (NULL, info->size, NULL);
    GstVideoFrame from, to;
    g_assert_true (
        gst_video_frame_map (&from, &decoded, gst_sample_get_buffer (sample), GST_MAP_READ));
    g_assert_true (gst_video_frame_map (&to, info, copy, GST_MAP_WRITE));
    gst_video_frame_copy (&to, &from);
    gst_video_frame_unmap (&to);
    gst_video_frame_unmap (&from);
    g_ptr_array_add (buffers, copy);
  }

  const gboolean ok = bench_check_bus (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (ok && buffers->len == 0)
    g_print ("FAILED: %s holds no video\n", path);
  return ok && buffers->len > 0 ? g_steal_pointer (&buffers) : NULL;
}

BenchClip *
bench_clip_new (GcvStream *stream, const gchar *path, gint width, gint height, gint limit)
{
  GstVideoInfo info = test_frame_info (GCV_FORMAT_NV12, width, height);
  GPtrArray *buffers = decode (path, &info, limit);

  if (!buffers)
    return NULL;

  BenchClip *clip = g_new (BenchClip, 1);
  *clip = (BenchClip){ stream, info, width, height, gcv_arena_new (stream), buffers,
    g_new (GcvFrame, buffers->len) };
  for (guint i = 0; i < buffers->len; i++)
    clip->frames[i] =
        test_buffer_to_frame (buffers->pdata[i], GCV_FORMAT_NV12, width, height, clip->arena);
  return clip;
}

void
bench_clip_free (BenchClip *clip)
{
  g_ptr_array_unref (clip->buffers);
  gcv_arena_free (clip->arena);
  g_free (clip->frames);
  g_free (clip);
}

gint
bench_clip_position (const BenchClip *clip, gint index)
{
  const gint period = MAX (2 * ((gint) clip->buffers->len - 1), 1);

  index %= period;
  return MIN (index, period - index);
}

const GcvFrame *
bench_clip_frame (const BenchClip *clip, gint index)
{
  return &clip->frames[bench_clip_position (clip, index)];
}
