/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavision-launch: runs a video through the plugin's elements, into a file or a window. */
#include "tools/launch/decoder.h"
#include "tools/launch/job.h"
#include "tools/launch/report.h"
#include "tools/launch/y4m.h"

#include <glib-unix.h>
#include <gst/pbutils/pbutils.h>
#include <locale.h>
#include <stdio.h>

#define TICK_MS 250
#define TICKS_BETWEEN_STATS 8
/* A signal to a script's process group arrives twice: directly, and from the script. */
#define SAME_SIGNAL_US G_USEC_PER_SEC

typedef struct
{
  const LaunchOptions *options;
  GMainLoop *loop;
  GPtrArray *jobs;
  guint running, ticks;
  LaunchStatus status;
  gint64 started_at, signalled_at;
} Run;

static void
report (Run *run, gboolean last)
{
  LaunchProgress progress = { 0 };
  gboolean durations_known = TRUE;

  for (guint i = 0; i < run->jobs->len; i++) {
    durations_known &= launch_job_add_progress (run->jobs->pdata[i], &progress);
    if (last || run->ticks % TICKS_BETWEEN_STATS == 0)
      launch_job_print_stats (run->jobs->pdata[i]);
  }
  if (!durations_known)
    progress.duration = 0;
  progress.elapsed_seconds = (gdouble) (g_get_monotonic_time () - run->started_at) / G_USEC_PER_SEC;
  if (!run->options->quiet && progress.frames > 0)
    launch_show_progress (&progress, last);
}

static gboolean
on_tick (gpointer data)
{
  Run *run = data;

  run->ticks++;
  report (run, FALSE);
  return G_SOURCE_CONTINUE;
}

static void
on_job_done (LaunchStatus status, gpointer data)
{
  Run *run = data;

  run->status = MAX (run->status, status);
  if (--run->running == 0)
    g_main_loop_quit (run->loop);
}

static gboolean
on_signal (gpointer data)
{
  Run *run = data;
  const gint64 now = g_get_monotonic_time ();

  if (!run->signalled_at) {
    run->signalled_at = now;
    for (guint i = 0; i < run->jobs->len; i++)
      launch_job_stop (run->jobs->pdata[i]);
  } else if (now - run->signalled_at > SAME_SIGNAL_US && run->running > 0) {
    launch_complain (_ ("stopped without finishing the files"));
    run->status = LAUNCH_FAILED;
    g_main_loop_quit (run->loop);
  }
  return G_SOURCE_CONTINUE;
}

static gboolean
load_plugins (GError **error)
{
  gst_pb_utils_init ();
  launch_prefer_nvdec ();
  launch_y4m_register ();
  /* Under a prefix of the user's own, GStreamer does not look there. */
  if (!launch_has_element ("cudavisionwriter"))
    gst_registry_scan_path (gst_registry_get (), PLUGINDIR);
  return launch_has_element ("cudavisionwriter") ||
      launch_fail (error, LAUNCH_FAILED,
          _ ("GStreamer does not find the cudavision plugin: set GST_PLUGIN_PATH to its folder"));
}

/* @page may be NULL. A gate has one only if it fails. */
static void
sum_up (const Run *run, LaunchStagedFile *page, GError **error)
{
  g_autoptr (GPtrArray) comparisons = g_ptr_array_new ();
  gboolean has_result = FALSE;

  for (guint i = 0; i < run->jobs->len; i++) {
    LaunchComparison *comparison = launch_job_get_comparison (run->jobs->pdata[i]);

    g_ptr_array_add (comparisons, comparison);
    has_result |= run->status == LAUNCH_GATE_FAILED || !comparison->failure;
  }
  if (has_result && run->options->table && !run->options->json)
    launch_print_table (comparisons);
  if (has_result && page &&
      !(run->status == LAUNCH_SUCCESS && launch_job_is_gate (run->jobs->pdata[0])))
    launch_write_report (page, run->options->reference, comparisons, error);
}

static LaunchStatus
run_jobs (const LaunchOptions *options, GError **error)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (LaunchFiles) files = launch_files_new ();
  g_autoptr (GPtrArray) jobs = g_ptr_array_new_with_free_func ((GDestroyNotify) launch_job_free);
  g_autoptr (LaunchStagedFile) page = NULL;
  Run run = { .options = options, .loop = loop, .jobs = jobs };

  /* Before there is a temporary file to leave behind. */
  g_unix_signal_add (SIGINT, on_signal, &run);
  g_unix_signal_add (SIGTERM, on_signal, &run);
  (void) signal (SIGPIPE, SIG_IGN);
  /* nohup has its reasons. */
  if (signal (SIGHUP, SIG_IGN) != SIG_IGN)
    g_unix_signal_add (SIGHUP, on_signal, &run);

  for (; options->inputs[run.running]; run.running++) {
    LaunchJob *job = launch_job_new (options, run.running, files, error);

    if (!job)
      return LAUNCH_FAILED;
    g_ptr_array_add (jobs, job);
  }
  if (options->report &&
      (!launch_files_add_output (files, options->report, error) ||
          !(page = launch_staged_file_new (options->report, error))))
    return LAUNCH_FAILED;
  for (guint i = 0; i < jobs->len; i++)
    launch_job_start (jobs->pdata[i], on_job_done, &run);
  run.started_at = g_get_monotonic_time ();
  g_timeout_add (TICK_MS, on_tick, &run);
  g_main_loop_run (loop);
  if (run.status == LAUNCH_SUCCESS)
    report (&run, TRUE);
  if (run.running == 0 && (options->table || page))
    sum_up (&run, page, error);
  return run.status;
}

/* Without the libraries' own teardown. It saves nothing, and with NVDEC on a GPU that many programs
 * share, a finished job has been seen to crash in its course. */
G_NORETURN static void
end_process (LaunchStatus status)
{
#ifdef __SANITIZE_ADDRESS__
  exit (status);
#else
  (void) fflush (NULL);
  _Exit (status);
#endif
}

int
main (int argc, char **argv)
{
  g_auto (LaunchOptions) options = { 0 };
  g_autoptr (GError) error = NULL;
  LaunchStatus status = LAUNCH_SUCCESS;

  (void) setlocale (LC_ALL, "");
  /* Scripts read the scores. */
  (void) setlocale (LC_NUMERIC, "C");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  if (launch_options_parse (&options, argc, argv, &error)) {
    if (options.version)
      launch_say ("cudavision-launch " PACKAGE_VERSION);
    else if (load_plugins (&error))
      status = run_jobs (&options, &error);
  }
  if (error) {
    launch_complain ("%s", error->message);
    status = error->domain == LAUNCH_ERROR ? (LaunchStatus) error->code : LAUNCH_FAILED;
  }
  end_process (status);
}
