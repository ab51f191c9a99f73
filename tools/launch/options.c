/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/options.h"

#define DEFAULT_QUALITY 20
#define WORST_QUALITY 50

static gboolean
is_rate (gdouble rate)
{
  return rate == 0 || (rate >= 0.001 && rate <= 10000);
}

static gboolean
check (const LaunchOptions *self, GError **error)
{
  if (!self->inputs)
    return launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("name an input with -i, or see --help"));

  const guint jobs = g_strv_length (self->inputs);
  if ((self->outputs && g_strv_length (self->outputs) != jobs) ||
      (self->results && g_strv_length (self->results) != jobs))
    return launch_fail (
        error, LAUNCH_BAD_ARGUMENT, _ ("give -o and --results once for each input, or not at all"));
  if (self->no_output && self->outputs)
    return launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("give -o or --no-output, and not both"));
  if ((self->table || self->report) && !self->reference)
    return launch_fail (
        error, LAUNCH_BAD_ARGUMENT, _ ("--table and --report need a reference: give -r"));
  if (self->quality < 0 || self->quality > WORST_QUALITY)
    return launch_fail (
        error, LAUNCH_BAD_ARGUMENT, _ ("the quality must be from 0 to %d"), WORST_QUALITY);
  if (self->max_frames < 0 || !is_rate (self->image_rate) || !is_rate (self->sharpest_rate))
    return launch_fail (error, LAUNCH_BAD_ARGUMENT,
        _ ("--frames takes a positive number, and a rate must be from 0.001 to 10000"));
  return TRUE;
}

gboolean
launch_options_parse (LaunchOptions *self, gint argc, gchar **argv, GError **error)
{
  g_auto (GStrv) words = NULL;
  /* Whatever may hold a file name is taken as bytes. */
  const GOptionEntry entries[] = {
    { "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &self->inputs,
        N_ ("A video, image, folder of images, camera or URI. Repeat it to run several jobs"),
        N_ ("INPUT") },
    { "reference", 'r', 0, G_OPTION_ARG_FILENAME, &self->reference,
        N_ ("A second input, for the reference pad of cudaflip or cudamatch"), N_ ("INPUT") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &self->outputs,
        N_ ("A video file, or images such as %04d.png. An empty name is a window"), N_ ("FILE") },
    { "results", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->results,
        N_ ("Save each frame's results as JSON Lines"), N_ ("FILE") },
    { "no-output", 'n', 0, G_OPTION_ARG_NONE, &self->no_output, N_ ("Open no window"), NULL },
    { "plain", 0, 0, G_OPTION_ARG_FILENAME, &self->plain,
        N_ ("Also save the video as it is before the elements"), N_ ("FILE") },
    { "set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &self->settings,
        N_ ("Set a property to any text, such as a file name"), N_ ("ELEMENT.PROPERTY=VALUE") },
    { "quality", 0, 0, G_OPTION_ARG_INT, &self->quality,
        N_ ("From 0, the best, to 50, as x264's CRF (default: 20)"), "N" },
    { "encoder", 0, 0, G_OPTION_ARG_STRING, &self->encoder,
        N_ ("The video encoder, such as nvh264enc, and any of its properties"), N_ ("ELEMENT") },
    { "no-sound", 0, 0, G_OPTION_ARG_NONE, &self->no_sound, N_ ("Leave the sound out"), NULL },
    { "frames", 0, 0, G_OPTION_ARG_INT, &self->max_frames, N_ ("Stop after N frames"), "N" },
    { "frame-rate", 0, 0, G_OPTION_ARG_DOUBLE, &self->image_rate,
        N_ ("The frame rate of a folder of images (default: 25)"), "N" },
    { "sharpest", 0, 0, G_OPTION_ARG_DOUBLE, &self->sharpest_rate,
        N_ ("Take N frames a second: the sharpest near each sampling time"), "N" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &self->json,
        N_ ("Print the elements' messages as JSON Lines"), NULL },
    { "table", 0, 0, G_OPTION_ARG_NONE, &self->table,
        N_ ("Print cudaflip's scores for all inputs, and fail if one is cut short"), NULL },
    { "report", 0, 0, G_OPTION_ARG_FILENAME, &self->report,
        N_ ("Save cudaflip's scores and worst frames as an HTML page"), N_ ("FILE") },
    { "stats", 0, 0, G_OPTION_ARG_NONE, &self->stats,
        N_ ("Print the back end, the frame rate and the elements' time"), NULL },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &self->quiet, N_ ("Show no progress"), NULL },
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->version, N_ ("Print the version"), NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words, NULL, N_ ("[ELEMENTS]") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) cause = NULL;

  self->quality = DEFAULT_QUALITY;
  g_option_context_set_summary (context,
      _ ("Runs a video through ELEMENTS, written as for gst-launch-1.0, into a file or a window:\n"
         "\n"
         "  cudavision-launch -i phone.mov -o heat.mp4 'cudasaliency model=gaze'\n"
         "  cudavision-launch -i /dev/video0 'cudasuperpixel ! cudasift'"));
  g_option_context_set_description (context,
      _ ("The exit status is 1 for a failed gate, 2 for a bad argument and 3 for an error."));
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  g_option_context_add_group (context, gst_init_get_option_group ());
  if (!g_option_context_parse (context, &argc, &argv, &cause))
    return launch_fail (error, LAUNCH_BAD_ARGUMENT, "%s", cause->message);

  self->elements = g_strstrip (words ? g_strjoinv (" ", words) : g_strdup (""));
  return self->version || check (self, error);
}

void
launch_options_clear (LaunchOptions *self)
{
  g_strfreev (self->inputs);
  g_strfreev (self->outputs);
  g_strfreev (self->results);
  g_strfreev (self->settings);
  g_free (self->reference);
  g_free (self->plain);
  g_free (self->report);
  g_free (self->elements);
  g_free (self->encoder);
}
