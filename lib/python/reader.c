/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/python/reader.h"

#include "lib/python/primary.h"
#include "tools/launch/analysis.h"
#include "tools/launch/decoder.h"
#include "tools/launch/reference.h"
#include "tools/launch/y4m.h"

#include <gst/pbutils/pbutils.h>

#define POLL_TIME (10 * GST_MSECOND)

struct _CudaVisionReader
{
  LaunchFiles *files;
  LaunchAnalysis *analysis;
  LaunchInput *input, *reference;
  GstElement *sink;
  gboolean has_ended;
  /* The first. */
  GError *error;
};

/* Inputs link their streams from the default main context. One must not be freed while another
 * reader's thread does that for it. */
static GRecMutex dispatching;

static gpointer
load_plugins (gpointer unused)
{
  gst_init (NULL, NULL);
  gst_pb_utils_init ();
  launch_prefer_nvdec ();
  launch_y4m_register ();
  if (!launch_has_element ("cudavisionwriter"))
    gst_registry_scan_path (gst_registry_get (), PLUGINDIR);
  return NULL;
}

static LaunchInput *
add_input (CudaVisionReader *self, const gchar *name, GError **error)
{
  return launch_input_new (
      name, &(LaunchInputParams){ 0 }, GST_BIN (self->analysis->pipeline), self->files, error);
}

static gboolean
add_reference (CudaVisionReader *self, const gchar *name, GError **error)
{
  g_autoptr (GstPad) sink = launch_analysis_request_reference (self->analysis, error);

  return sink && (self->reference = add_input (self, name, error)) &&
      launch_reference_link (self->reference, sink, self->input, error);
}

static gboolean
build (CudaVisionReader *self, const gchar *source, const LaunchOptions *options, GError **error)
{
  if (!launch_has_element ("cudavisionwriter"))
    return launch_fail (error, LAUNCH_FAILED,
        _ ("GStreamer does not find the cudavision plugin: set GST_PLUGIN_PATH to its folder"));

  return (self->analysis = launch_analysis_new (options, NULL, self->files, error)) &&
      (self->sink = launch_add (self->analysis->pipeline,
           "appsink sync=false max-buffers=2 enable-last-sample=false", error)) &&
      launch_link (self->analysis->last, self->sink, error) &&
      (self->input = add_input (self, source, error)) &&
      (!options->reference || add_reference (self, options->reference, error)) &&
      launch_link (launch_input_get_element (self->input), self->analysis->first, error);
}

CudaVisionReader *
cudavision_python_reader_new (const gchar *source, const gchar *elements, const gchar *reference,
    gchar **settings, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const LaunchOptions options = {
    .elements = (gchar *) elements, .reference = (gchar *) reference, .settings = settings
  };
  CudaVisionReader *self = g_new0 (CudaVisionReader, 1);

  g_once (&once, load_plugins, NULL);
  self->files = launch_files_new ();
  if (!build (self, source, &options, &self->error)) {
    g_propagate_error (error, g_error_copy (self->error));
    cudavision_python_reader_close (self, NULL);
    return NULL;
  }

  GstElement *pipeline = self->analysis->pipeline;
  cudavision_python_use_primary_context (pipeline);
  /* Whichever element failed should have posted its own error first. */
  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    g_autoptr (GError) cause = NULL;

    launch_fail (&cause, LAUNCH_FAILED, _ ("cannot start the job for %s"), source);
    launch_post_error (pipeline, cause);
  }
  return self;
}

static void
take_error (CudaVisionReader *self, GstMessage *message)
{
  g_autoptr (GError) cause = NULL;

  gst_message_parse_error (message, &cause, NULL);
  if (!launch_input_explain (self->input, message->src, cause, &self->error) &&
      !(self->reference &&
          launch_input_explain (self->reference, message->src, cause, &self->error)))
    self->error = g_steal_pointer (&cause);
  self->has_ended = TRUE;
}

static void
read_bus (CudaVisionReader *self, GError **warning)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (self->analysis->pipeline);

  while (!self->has_ended && !*warning) {
    g_autoptr (GstMessage) message = gst_bus_pop (bus);

    if (!message)
      return;
    if (message->type == GST_MESSAGE_ERROR)
      take_error (self, message);
    else if (message->type == GST_MESSAGE_EOS)
      self->has_ended = TRUE;
    else if (message->type == GST_MESSAGE_WARNING)
      gst_message_parse_warning (message, warning, NULL);
    /* A phone's data tracks have no decoder. */
    if (g_error_matches (*warning, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND))
      g_clear_error (warning);
  }
}

gboolean
cudavision_python_reader_poll (
    CudaVisionReader *self, GstSample **sample, GError **warning, GError **error)
{
  g_rec_mutex_lock (&dispatching);
  g_main_context_iteration (NULL, FALSE);
  g_rec_mutex_unlock (&dispatching);

  read_bus (self, warning);
  /* The frames from before an error are good. */
  g_signal_emit_by_name (self->sink, "try-pull-sample", self->has_ended ? 0 : POLL_TIME, sample);
  if (*sample || !self->has_ended)
    return TRUE;
  if (self->error)
    g_propagate_error (error, g_error_copy (self->error));
  return FALSE;
}

gboolean
cudavision_python_reader_close (CudaVisionReader *self, GError **error)
{
  gboolean ok = TRUE;

  g_rec_mutex_lock (&dispatching);
  if (self->analysis)
    gst_element_set_state (self->analysis->pipeline, GST_STATE_NULL);
  g_clear_pointer (&self->input, launch_input_free);
  g_clear_pointer (&self->reference, launch_input_free);
  g_rec_mutex_unlock (&dispatching);

  for (guint i = 0; ok && self->analysis && !self->error && i < self->analysis->results->len; i++)
    ok = launch_staged_file_commit (self->analysis->results->pdata[i], error);
  g_clear_pointer (&self->analysis, launch_analysis_free);
  launch_files_free (self->files);
  g_clear_error (&self->error);
  g_free (self);
  return ok;
}
