/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/job.h"

#include "tools/launch/analysis.h"
#include "tools/launch/input.h"
#include "tools/launch/messages.h"
#include "tools/launch/output.h"
#include "tools/launch/reference.h"
#include "tools/launch/sharpest.h"
#include "tools/launch/stats.h"

/* How long the outputs get to close their files after a live input has failed. */
#define RESCUE_SECONDS 10

struct _LaunchJob
{
  const LaunchOptions *options;
  const gchar *name;
  LaunchAnalysis *analysis;
  LaunchInput *input, *reference;
  /* The main output, then the plain one. */
  GPtrArray *outputs;

  LaunchDoneFunc done;
  gpointer done_data;
  guint bus_watch, rescue_timer;
  gboolean is_done, was_stopped, has_ended;
  /* The first. */
  GError *error;
  LaunchInputProgress progress;
  /* NULL unless asked for. */
  LaunchStats *stats;
  LaunchComparison *comparison;
};

static GstElement *
add_sound (LaunchOutput *output, GstCaps *caps, GError **error)
{
  return output->klass->add_sound ? output->klass->add_sound (output, caps, error) : NULL;
}

static GstElement *
take_sound (GstCaps *caps, gpointer data, GError **error)
{
  LaunchJob *self = data;
  GstElement *tee = NULL;

  for (guint i = 0; i < self->outputs->len && !*error; i++) {
    GstElement *consumer = add_sound (self->outputs->pdata[i], caps, error);

    if (consumer && (tee || (tee = launch_add (self->analysis->pipeline, "tee", error))))
      gst_element_link_pads_full (tee, NULL, consumer, "sink", GST_PAD_LINK_CHECK_NOTHING);
  }
  return *error ? NULL : tee;
}

static GstPadProbeReturn
drop_qos (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_EVENT_TYPE (info->data) == GST_EVENT_QOS ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

static gboolean
add_reference (LaunchJob *self, LaunchFiles *files, GError **error)
{
  const LaunchInputParams params = { .max_frames = self->options->max_frames,
    .image_rate = self->options->image_rate };
  g_autoptr (GstPad) sink = launch_analysis_request_reference (self->analysis, error);

  return sink &&
      (self->reference = launch_input_new (
           self->options->reference, &params, GST_BIN (self->analysis->pipeline), files, error)) &&
      launch_reference_link (self->reference, sink, self->input, error);
}

static gboolean
add_comparison (LaunchJob *self, GError **error)
{
  GstElement *flip = launch_analysis_find (self->analysis, "cudaflip");

  if (!flip || !launch_is_element (flip, "cudaflip"))
    return launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("--table and --report need a cudaflip"));
  self->comparison = launch_comparison_new (self->name, flip, self->options->report != NULL);
  return TRUE;
}

static LaunchOutput *
add_output (
    LaunchJob *self, const gchar *name, GstElement *from, LaunchFiles *files, GError **error)
{
  LaunchOutput *output =
      launch_output_new (name, self->options, GST_BIN (self->analysis->pipeline), files, error);

  if (!output)
    return NULL;
  g_ptr_array_add (self->outputs, output);
  return launch_link (from, output->first, error) ? output : NULL;
}

/* From the input to the first of the user's elements. */
static gboolean
link_input (LaunchJob *self, LaunchFiles *files, GError **error)
{
  GstElement *pipeline = self->analysis->pipeline;
  GstElement *last = launch_input_get_element (self->input);

  /* Photographs are not a video until they are given a rate. */
  if (self->options->sharpest_rate > 0 &&
      (self->options->image_rate > 0 || !launch_input_get_source (self->input)->is_folder)) {
    GstElement *sharpest = launch_sharpest_new (self->options->sharpest_rate, self->name);

    gst_bin_add (GST_BIN (pipeline), sharpest);
    if (!launch_link (last, sharpest, error))
      return FALSE;
    last = sharpest;
  }
  if (self->options->plain) {
    GstElement *tee = launch_add (pipeline, "tee", error);

    if (!tee || !launch_link (last, tee, error) ||
        !add_output (self, self->options->plain, tee, files, error))
      return FALSE;
    last = tee;
  }
  return launch_link (last, self->analysis->first, error);
}

static void
cut_outputs_short (LaunchJob *self)
{
  for (guint i = 0; i < self->outputs->len; i++)
    g_atomic_int_set (&((LaunchOutput *) self->outputs->pdata[i])->is_cut_short, TRUE);
}

static gboolean
build (LaunchJob *self, guint index, LaunchFiles *files, GError **error)
{
  const LaunchOptions *options = self->options;
  const gchar *window = options->no_output || options->results ? NULL : "";
  LaunchOutput *output;

  if (!(self->analysis = launch_analysis_new (
            options, options->results ? options->results[index] : NULL, files, error)) ||
      !(output = add_output (self, options->outputs ? options->outputs[index] : window,
            self->analysis->last, files, error)))
    return FALSE;

  const gboolean wants_sound = !options->no_sound && (output->klass->add_sound || options->plain);
  const LaunchInputParams params = { output->takes_coded_video, options->max_frames,
    options->image_rate, wants_sound ? take_sound : NULL, self };
  if (((options->table || options->report) && !add_comparison (self, error)) ||
      !(self->input = launch_input_new (
            self->name, &params, GST_BIN (self->analysis->pipeline), files, error)) ||
      (options->reference && !add_reference (self, files, error)))
    return FALSE;

  g_autoptr (GstPad) last = gst_element_get_static_pad (self->analysis->last, "src");
  if (options->stats)
    self->stats = launch_stats_new (self->analysis);
  /* A window that is late must not thin what is saved. */
  if (self->analysis->results->len > 0 || options->plain)
    gst_pad_add_probe (last, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, drop_qos, NULL, NULL);
  if (!link_input (self, files, error))
    return FALSE;
  if (options->max_frames > 0)
    cut_outputs_short (self);
  return TRUE;
}

LaunchJob *
launch_job_new (const LaunchOptions *options, guint index, LaunchFiles *files, GError **error)
{
  LaunchJob *self = g_new0 (LaunchJob, 1);

  self->options = options;
  self->name = options->inputs[index];
  self->outputs = g_ptr_array_new_with_free_func ((GDestroyNotify) launch_output_free);
  if (build (self, index, files, error))
    return self;
  launch_job_free (self);
  return NULL;
}

static void
halt (LaunchJob *self)
{
  g_clear_handle_id (&self->bus_watch, g_source_remove);
  g_clear_handle_id (&self->rescue_timer, g_source_remove);
  if (self->analysis)
    gst_element_set_state (self->analysis->pipeline, GST_STATE_NULL);
  g_clear_pointer (&self->input, launch_input_free);
  g_clear_pointer (&self->reference, launch_input_free);
}

void
launch_job_free (LaunchJob *self)
{
  halt (self);
  g_ptr_array_unref (self->outputs);
  g_clear_pointer (&self->analysis, launch_analysis_free);
  g_clear_pointer (&self->comparison, launch_comparison_free);
  g_clear_error (&self->error);
  g_clear_pointer (&self->stats, launch_stats_free);
  g_free (self);
}

/* Returns the job's status. */
static LaunchStatus
settle_files (LaunchJob *self, gboolean is_transient)
{
  LaunchStatus status = self->error ? (LaunchStatus) self->error->code : LAUNCH_SUCCESS;
  /* What cannot be had again is worth more than a tidy folder. */
  const gboolean keeps = status == LAUNCH_FAILED && is_transient && self->progress.frames > 1;
  g_autoptr (GPtrArray) errors = g_ptr_array_new_with_free_func ((GDestroyNotify) g_error_free);
  GError *error = NULL;

  for (guint i = 0; i < self->outputs->len; i++) {
    LaunchOutput *output = self->outputs->pdata[i];

    if (keeps && output->klass->keep)
      output->klass->keep (output);
    else if (status == LAUNCH_SUCCESS && output->klass->commit &&
        !output->klass->commit (output, &error))
      g_ptr_array_add (errors, g_steal_pointer (&error));
  }
  /* The scores are the evidence for a gate's verdict. */
  for (guint i = 0; i < self->analysis->results->len; i++) {
    LaunchStagedFile *file = self->analysis->results->pdata[i];

    if (keeps)
      launch_staged_file_keep (file);
    else if (status <= LAUNCH_GATE_FAILED && !launch_staged_file_commit (file, &error))
      g_ptr_array_add (errors, g_steal_pointer (&error));
  }
  for (guint i = 0; i < errors->len; i++) {
    launch_complain ("%s", ((GError *) errors->pdata[i])->message);
    status = LAUNCH_FAILED;
  }
  return status;
}

/* Closing a file can still fail. An input's complaints no longer matter. */
static void
check_closing (LaunchJob *self)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (self->analysis->pipeline);

  while (!self->error) {
    g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
    g_autoptr (GError) cause = NULL;

    if (!message)
      break;
    gst_message_parse_error (message, &cause, NULL);
    if (launch_is_our_element (message->src) ||
        g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_CLOSE))
      launch_fail (&self->error, LAUNCH_FAILED, "%s", cause->message);
  }
}

static gboolean
finish (gpointer data)
{
  LaunchJob *self = data;
  const gboolean is_transient = launch_input_get_source (self->input)->is_transient;

  self->progress = launch_input_get_progress (self->input);
  self->is_done = TRUE;
  if (self->has_ended && !self->error)
    launch_input_warn_if_incomplete (self->input);
  halt (self);
  check_closing (self);
  if (self->comparison) {
    self->comparison->failure = self->error ? g_strdup (self->error->message) : NULL;
    /* A job that ends early has read more than it has decoded. */
    if (self->has_ended && !self->options->max_frames)
      self->comparison->bit_rate = self->progress.bit_rate / 1000;
  }
  if (self->error)
    launch_complain ("%s", self->error->message);
  else if (!self->was_stopped && !self->options->max_frames && self->progress.duration)
    self->progress.position = self->progress.duration;
  self->done (settle_files (self, is_transient), self->done_data);
  return G_SOURCE_REMOVE;
}

static void
end_input (LaunchJob *self)
{
  cut_outputs_short (self);
  self->was_stopped = TRUE;
  launch_input_stop (self->input);
  /* Or the elements would read it all, to count the frames that are missing. */
  if (self->reference)
    launch_input_stop (self->reference);
}

void
launch_job_stop (LaunchJob *self)
{
  if (self->is_done)
    return;
  if (!self->error && launch_input_get_progress (self->input).frames == 0)
    launch_fail (
        &self->error, LAUNCH_FAILED, _ ("stopped before the first frame of %s"), self->name);
  else if (!self->error && launch_analysis_has_gate (self->analysis) &&
      !launch_input_get_source (self->input)->is_transient)
    launch_fail (
        &self->error, LAUNCH_FAILED, _ ("stopped before all of %s was compared"), self->name);

  if (self->error)
    finish (self);
  else
    end_input (self);
}

static const LaunchOutput *
find_output (const LaunchJob *self, GstObject *origin)
{
  for (guint i = 0; i < self->outputs->len; i++) {
    const LaunchOutput *output = self->outputs->pdata[i];

    if (gst_object_has_as_ancestor (origin, GST_OBJECT (output->bin)))
      return output;
  }
  return NULL;
}

static void
on_error (LaunchJob *self, GstObject *origin, const GError *cause)
{
  const LaunchOutput *output = find_output (self, origin);
  const gboolean started = launch_input_get_progress (self->input).frames > 0;

  if (self->error || launch_input_is_over_for (self->input, origin) ||
      (self->reference && launch_input_is_over_for (self->reference, origin)))
    return;
  if (launch_input_explain (self->input, origin, cause, &self->error)) {
    if (started && launch_input_get_source (self->input)->is_transient) {
      self->rescue_timer = g_timeout_add_seconds (RESCUE_SECONDS, finish, self);
      end_input (self);
      return;
    }
  } else if (self->reference &&
      launch_input_explain (self->reference, origin, cause, &self->error)) {
    /* It is worded. */
  } else if (cause->domain == LAUNCH_ERROR) {
    self->error = g_error_copy (cause);
  } else if (output && output->is_window) {
    /* That is how a video sink says that its window was closed. */
    if (!started || !g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND))
      launch_fail (&self->error, LAUNCH_FAILED, _ ("cannot show the video: %s"), cause->message);
    self->was_stopped = TRUE;
  } else if (output && output->name) {
    launch_fail (
        &self->error, LAUNCH_FAILED, _ ("cannot write %s: %s"), output->name, cause->message);
  } else if (!started) {
    /* An element that cannot start has a bad setting, such as a file that is no picture. */
    launch_fail (&self->error, LAUNCH_BAD_ARGUMENT, "%s", cause->message);
  } else {
    launch_fail (&self->error,
        launch_is_gate (origin) && cause->domain == GST_STREAM_ERROR ? LAUNCH_GATE_FAILED
                                                                     : LAUNCH_FAILED,
        "%s", cause->message);
  }
  finish (self);
}

static gboolean
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  LaunchJob *self = data;
  g_autoptr (GError) cause = NULL;

  switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_ELEMENT:
      if (self->comparison &&
          launch_comparison_take (self->comparison, gst_message_get_structure (message)))
        break;
      if (self->options->json)
        launch_print_message_as_json (message, self->name);
      else
        launch_print_message (message, self->name, self->options->inputs[1] != NULL);
      break;
    case GST_MESSAGE_WARNING:
      gst_message_parse_warning (message, &cause, NULL);
      /* Of other plugins' warnings, damage matters. A phone's data tracks have no decoder. */
      if (cause->domain == LAUNCH_ERROR || launch_is_our_element (message->src) ||
          g_error_matches (cause, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE) ||
          g_error_matches (cause, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX))
        launch_warn (cause->message);
      break;
    case GST_MESSAGE_ERROR:
      gst_message_parse_error (message, &cause, NULL);
      on_error (self, message->src, cause);
      break;
    case GST_MESSAGE_LATENCY:
      gst_bin_recalculate_latency (GST_BIN (self->analysis->pipeline));
      break;
    case GST_MESSAGE_EOS:
      self->has_ended = TRUE;
      if (!self->error && !self->was_stopped && self->options->table)
        launch_comparison_check (self->comparison, self->options->reference, &self->error);
      finish (self);
      break;
    default:
      break;
  }
  return G_SOURCE_CONTINUE;
}

void
launch_job_start (LaunchJob *self, LaunchDoneFunc done, gpointer data)
{
  GstElement *pipeline = self->analysis->pipeline;
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GError) error = NULL;

  self->done = done;
  self->done_data = data;
  self->bus_watch = gst_bus_add_watch (bus, on_message, self);
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (pipeline), FALSE);
  /* Whichever element failed should have posted its own error first. */
  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    launch_fail (&error, LAUNCH_FAILED, _ ("cannot start the job for %s"), self->name);
    launch_post_error (pipeline, error);
  }
}

gboolean
launch_job_add_progress (LaunchJob *self, LaunchProgress *progress)
{
  if (!self->is_done)
    self->progress = launch_input_get_progress (self->input);
  progress->frames += self->progress.frames;
  progress->position += self->progress.position;
  progress->duration += self->progress.duration;
  return self->progress.duration > 0;
}

LaunchComparison *
launch_job_get_comparison (LaunchJob *self)
{
  return self->comparison;
}

gboolean
launch_job_is_gate (const LaunchJob *self)
{
  return launch_analysis_has_gate (self->analysis);
}

void
launch_job_print_stats (LaunchJob *self)
{
  if (self->stats)
    launch_stats_print (self->stats);
}
