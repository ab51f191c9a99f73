/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/output.h"

#include "tools/launch/fit.h"
#include "tools/launch/source.h"

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#define TCP_SCHEME "tcp://"

static const LaunchOutputClass plain_class = { NULL };

gboolean
launch_has_extension (const gchar *name, const gchar *extension)
{
  const gchar *dot = strrchr (name, '.');

  return dot && g_ascii_strcasecmp (dot, extension) == 0;
}

/* A professional camera's channels have no positions, and audioconvert then refuses to mix them. */
static GstPadProbeReturn
position_channels (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstAudioInfo sound;
  GstCaps *caps;

  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (info->data, &caps);
  if (!gst_audio_info_from_caps (&sound, caps) || !GST_AUDIO_INFO_IS_UNPOSITIONED (&sound) ||
      sound.channels < 2 || sound.channels > GST_AUDIO_CHANNEL_POSITION_SURROUND_RIGHT)
    return GST_PAD_PROBE_OK;

  const guint64 usual = gst_audio_channel_get_fallback_mask (sound.channels);
  g_autoptr (GstCaps) positioned = gst_caps_copy (caps);
  gst_caps_set_simple (positioned, "channel-mask", GST_TYPE_BITMASK,
      usual ? usual : (G_GUINT64_CONSTANT (1) << sound.channels) - 1, NULL);
  gst_event_unref (info->data);
  info->data = gst_event_new_caps (positioned);
  return GST_PAD_PROBE_OK;
}

static void
on_decoded_sound (GstElement *decoder, GstPad *pad, GstElement *next)
{
  g_autoptr (GError) error = NULL;

  if (!launch_link (decoder, next, &error))
    launch_post_error (decoder, error);
}

GstElement *
launch_add_sound_decoder (GstElement *bin, GstElement *next, GError **error)
{
  GstElement *decoder = launch_add (bin, "decodebin", error);

  if (!decoder)
    return NULL;
  g_signal_connect (decoder, "pad-added", G_CALLBACK (on_decoded_sound), next);
  gst_pad_add_probe (
      next->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, position_channels, NULL, NULL);
  return decoder;
}

static GstPadProbeReturn
trim_sound (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchOutput *self = data;
  const GstClockTime time = launch_running_time (pad, GST_BUFFER_PTS (info->data));

  return g_atomic_int_get (&self->is_cut_short) && GST_CLOCK_TIME_IS_VALID (time) &&
          time >= launch_fit_get_end (self->first)
      ? GST_PAD_PROBE_DROP
      : GST_PAD_PROBE_OK;
}

void
launch_output_trim_sound (LaunchOutput *self, GstPad *pad)
{
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, trim_sound, self, NULL);
}

/* Without the video meta, a decoder would copy each frame to the usual strides. */
static GstPadProbeReturn
offer_video_meta (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (info->data, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static LaunchOutput *
make_no_output (const LaunchOutput *base, GError **error)
{
  LaunchOutput *self = g_memdup2 (base, sizeof *base);

  if ((self->first =
              launch_add (self->bin, "fakesink async=false enable-last-sample=false", error)))
    gst_pad_add_probe (self->first->sinkpads->data, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
        offer_video_meta, NULL, NULL);
  return self;
}

static LaunchOutput *
make_sender (const LaunchOutput *base, GError **error)
{
  LaunchOutput *self = g_memdup2 (base, sizeof *base);
  const LaunchOptions *options = self->options;

  self->takes_coded_video = TRUE;
  if (*options->elements || options->results || options->plain || options->sharpest_rate > 0) {
    launch_fail (error, LAUNCH_BAD_ARGUMENT,
        _ ("%s gets the video without decoding, so it cannot be analysed here"), self->name);
    return self;
  }

  GstElement *muxer = launch_add (self->bin, "matroskamux streamable=true", error);
  GstElement *sink =
      muxer ? launch_add (self->bin, "tcpclientsink sync=false async=false", error) : NULL;
  if (sink && launch_set_tcp_address (sink, self->name + strlen (TCP_SCHEME), error) &&
      launch_link (muxer, sink, error) && (self->first = launch_add (self->bin, "identity", error)))
    gst_element_link_pads (self->first, "src", muxer, "video_%u");
  return self;
}

LaunchOutput *
launch_output_new (const gchar *name, const LaunchOptions *options, GstBin *pipeline,
    LaunchFiles *files, GError **error)
{
  const LaunchOutput base = {
    .klass = &plain_class, .options = options, .name = name, .bin = gst_bin_new (NULL)
  };
  GError *cause = NULL;
  LaunchOutput *self;

  gst_bin_add (pipeline, base.bin);
  if (!name)
    self = make_no_output (&base, &cause);
  else if (!*name)
    self = launch_window_new (&base, &cause);
  else if (g_str_has_prefix (name, TCP_SCHEME))
    self = make_sender (&base, &cause);
  else if (launch_has_extension (name, ".png") || launch_has_extension (name, ".jpg") ||
      launch_has_extension (name, ".jpeg"))
    self = launch_image_files_new (&base, files, &cause);
  else
    self = launch_video_file_new (&base, files, &cause);

  if (!cause)
    return self;
  g_propagate_error (error, cause);
  launch_output_free (self);
  return NULL;
}

void
launch_output_free (LaunchOutput *self)
{
  if (self->klass->clear)
    self->klass->clear (self);
  g_free (self);
}
