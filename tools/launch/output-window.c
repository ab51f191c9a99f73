/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A window, with the sound. */
#include "tools/launch/fit.h"
#include "tools/launch/output.h"

typedef struct
{
  LaunchOutput parent;
  gboolean has_sound;
} Window;

static GstElement *
window_add_sound (LaunchOutput *output, GstCaps *caps, GError **error)
{
  Window *self = (Window *) output;

  if (self->has_sound || !launch_has_element ("autoaudiosink"))
    return NULL;
  self->has_sound = TRUE;

  /* The queue takes up whatever the elements hold the video back by. */
  GstElement *queue = launch_add (output->bin, "queue max-size-buffers=0 max-size-time=0", error);
  GstElement *player = queue
      ? launch_add (output->bin, "audioconvert ! audioresample ! autoaudiosink", error)
      : NULL;
  GstElement *decoder = player ? launch_add_sound_decoder (output->bin, player, error) : NULL;
  if (!decoder || !launch_link (queue, decoder, error))
    return NULL;
  launch_output_trim_sound (output, queue->srcpads->data);
  return queue;
}

static GstCaps *
keep_caps (const GstCaps *picture, gpointer data, GError **error)
{
  return gst_caps_copy (picture);
}

static gboolean
is_set (const gchar *variable)
{
  return g_strcmp0 (g_getenv (variable), "") > 0;
}

LaunchOutput *
launch_window_new (const LaunchOutput *base, GError **error)
{
  static const LaunchOutputClass klass = { .add_sound = window_add_sound };
  LaunchOutput *self = g_malloc0 (sizeof (Window));

  *self = *base;
  self->klass = &klass;
  self->is_window = TRUE;
  if (!is_set ("DISPLAY") && !is_set ("WAYLAND_DISPLAY")) {
    launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("there is no display: name an output file"));
    return self;
  }

  /* cudadownload copies CUDA memory straight into a texture. */
  GstElement *sink = launch_add (self->bin,
      launch_has_element ("cudadownload") && launch_has_element ("glimagesink")
          ? "queue max-size-buffers=2 ! videoconvert ! cudadownload ! glimagesink"
          : "queue max-size-buffers=2 ! videoconvert ! autovideosink",
      error);
  self->first = launch_fit_new (keep_caps, NULL, TRUE);
  gst_bin_add (GST_BIN (self->bin), self->first);
  if (sink)
    launch_link (self->first, sink, error);
  return self;
}
