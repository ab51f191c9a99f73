/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/stats.h"

#include "tools/launch/terminal.h"

struct _LaunchStats
{
  const LaunchAnalysis *analysis;

  GMutex lock;
  guint64 frames;
  gint64 first_at, last_at;
  /* Of all frames but the first, which also sets everything up. */
  GstClockTime processing_time;
  gchar *backend;
};

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  LaunchStats *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->last_at = g_get_monotonic_time ();
  if (self->frames++ > 0) {
    self->processing_time += launch_analysis_get_processing_time (self->analysis);
  } else {
    self->first_at = self->last_at;
    self->backend = launch_analysis_get_backend (self->analysis);
  }
  return GST_PAD_PROBE_OK;
}

LaunchStats *
launch_stats_new (const LaunchAnalysis *analysis)
{
  LaunchStats *self = g_new0 (LaunchStats, 1);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (analysis->last, "src");

  self->analysis = analysis;
  g_mutex_init (&self->lock);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, count_frame, self, NULL);
  return self;
}

void
launch_stats_free (LaunchStats *self)
{
  g_mutex_clear (&self->lock);
  g_free (self->backend);
  g_free (self);
}

void
launch_stats_print (LaunchStats *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const gdouble intervals = (gdouble) self->frames - 1;

  if (self->frames > 1)
    launch_say (
        _ ("Back end: %s. Frames: %lu. %.1f frames a second; the elements take %.2f ms a frame."),
        self->backend ? self->backend : "-", (gulong) self->frames,
        intervals * G_USEC_PER_SEC / (gdouble) (self->last_at - self->first_at),
        (gdouble) self->processing_time / GST_MSECOND / intervals);
}
