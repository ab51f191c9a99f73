/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/snapshot.h"
#include "gst/common.h"
#include "gst/memory/mapping.h"
#include "gst/reference/sniff.h"
#include "gst/reference/still.h"

#include <glib/gi18n-lib.h>

#define GST_CAT_DEFAULT gst_cuda_vision_reference_debug

#define DECODE_TIMEOUT (30 * GST_SECOND)

struct _GstCudaVisionStill
{
  GcvSnapshot snapshot;
};

/* videoconvert passes through all that we read as it is. */
static const gchar decoder[] =
    "filesrc name=file ! decodebin force-sw-decoders=true ! videoconvert dither=none "
    "! capsfilter caps=\"" GST_CUDA_VISION_SYSTEM_CAPS "\" ! fakesink name=sink";

static GstSample *
decode (const gchar *location, GError **error)
{
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (decoder, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  GstSample *sample = NULL;

  if (!pipeline)
    return NULL;

  g_autoptr (GstElement) file =
      gst_bin_get_by_name (GST_BIN (gst_object_ref_sink (pipeline)), "file");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  g_object_set (file, "location", location, NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, DECODE_TIMEOUT, GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_ERROR);
  if (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, error, NULL);
  else
    g_object_get (sink, "last-sample", &sample, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return sample;
}

/* From a file of 16-bit RGB, GStreamer 1.22's pngdec puts every sample one place late: the opaque
 * alpha lands in red. The last pixel's blue is lost, and its neighbour's stands in. */
static void
mend_late_samples (GstBuffer *buffer)
{
  gboolean red_is_full = TRUE, is_opaque = TRUE;
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READWRITE))
    return;

  guint16 *samples = (guint16 *) map.data;
  const gsize count = map.size / sizeof *samples;
  for (gsize i = 0; i + 4 <= count; i += 4) {
    is_opaque &= samples[i] == G_MAXUINT16;
    red_is_full &= samples[i + 1] == G_MAXUINT16;
  }
  if (red_is_full && !is_opaque) {
    memmove (samples, samples + 1, map.size - sizeof *samples);
    samples[count - 1] = samples[count > 4 ? count - 5 : count - 2];
  }
  gst_buffer_unmap (buffer, &map);
}

static gboolean
take_picture (GcvSnapshot *snapshot, GstSample *sample, gboolean may_be_late, GcvStream *stream,
    GError **error)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_copy (gst_sample_get_buffer (sample));
  GstCudaVisionMapping mapping;
  GstVideoInfo info;

  gst_video_info_from_caps (&info, gst_sample_get_caps (sample));
  GST_DEBUG ("decoded as %" GST_PTR_FORMAT, gst_sample_get_caps (sample));
  if (may_be_late && GST_VIDEO_INFO_FORMAT (&info) == GST_VIDEO_FORMAT_ARGB64)
    mend_late_samples (buffer);
  if (!gst_cuda_vision_mapping_open (&mapping, buffer, &info, stream, GST_MAP_READ, error))
    return FALSE;

  const gboolean ok = gcv_snapshot_take (snapshot, stream, &mapping.frame, error) &&
      gcv_stream_wait (stream, error);
  gst_cuda_vision_mapping_close (&mapping, NULL);
  return ok;
}

GstCudaVisionStill *
gst_cuda_vision_still_load (const gchar *location, GcvStream *stream, GError **error)
{
  g_autofree gchar *shown = g_filename_display_name (location);
  g_autoptr (GError) cause = NULL;

  if (!g_file_test (location, G_FILE_TEST_IS_REGULAR)) {
    gcv_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        _ ("There is no file \"%s\"."), shown);
    return NULL;
  }

  /* If this fails, decoding will say why. */
  g_autoptr (GMappedFile) file = g_mapped_file_new (location, FALSE, NULL);
  const guint8 *bytes = file ? (const guint8 *) g_mapped_file_get_contents (file) : NULL;
  const gsize size = file ? g_mapped_file_get_length (file) : 0;
  if (gst_cuda_vision_is_cut_jpeg (bytes, size)) {
    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
        _ ("The JPEG file \"%s\" is cut short."), shown);
    return NULL;
  }

  const gboolean may_be_late = gst_cuda_vision_is_png_of_16_bit_rgb (bytes, size);
  g_autoptr (GstSample) sample = decode (location, &cause);
  if (!sample) {
    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
        _ ("\"%s\" could not be read as a picture of up to 8192x8192 pixels. %s"), shown,
        cause ? cause->message : "");
    return NULL;
  }

  GstCudaVisionStill *still = g_new0 (GstCudaVisionStill, 1);
  if (!take_picture (&still->snapshot, sample, may_be_late, stream, error))
    g_clear_pointer (&still, gst_cuda_vision_still_free);
  return still;
}

void
gst_cuda_vision_still_free (GstCudaVisionStill *still)
{
  gcv_snapshot_clear (&still->snapshot);
  g_free (still);
}

const GcvFrame *
gst_cuda_vision_still_get_frame (const GstCudaVisionStill *still)
{
  return &still->snapshot.frame;
}
