/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/cudaflip-summary.h"

/* So that 25 frames are a second, however their times were rounded. */
#define SECOND (GST_SECOND - 2 * GST_MSECOND)

typedef GstCudaFlipSummary Summary;

typedef struct
{
  GstCudaFlipPeak mean;
  GstClockTime running_time;
} Recent;

gint64
gst_cuda_flip_summary_add_pair (
    Summary *self, const GstCudaVisionPairedFrame *paired, gboolean starts_here)
{
  const gboolean is_first = self->epoch != paired->epoch;

  if (paired->index < 0)
    return 0;
  if (is_first) {
    self->epoch = paired->epoch;
    self->next_index = starts_here ? paired->index : 0;
  }

  const gint64 missing = MAX (paired->index - self->next_index, 0);
  if (self->compared + self->without_regions == 0) {
    self->early_start = self->unpaired;
    self->late_start = missing;
  }
  self->freeze = paired->repeated ? self->freeze + 1 : 0;
  self->longest_freeze = MAX (self->longest_freeze, self->freeze);
  self->repeated += paired->repeated;
  /* It was only out of order. */
  if (paired->index < self->next_index && !paired->repeated && self->missing > 0)
    self->missing--;
  self->missing += missing;
  self->next_index = MAX (self->next_index, paired->index + 1);
  return missing;
}

gint64
gst_cuda_flip_summary_add_end (Summary *self, gint64 frames)
{
  self->missing_at_end = MAX (frames - self->next_index, 0);
  self->missing += self->missing_at_end;
  return (gint64) self->missing_at_end;
}

static GstCudaFlipPeak
get_recent_mean (const Summary *self)
{
  GstCudaFlipPeak first = ((const Recent *) self->recent.head->data)->mean;

  first.value = MAX (self->recent_sum / self->recent.length, 0);
  return first;
}

static void
raise_peak (GstCudaFlipPeak *peak, GstCudaFlipPeak other, gboolean is_first)
{
  if (is_first || other.value > peak->value)
    *peak = other;
}

/* Also true if time has run backwards, after a seek. */
static gboolean
has_expired (const Summary *self, GstClockTime now)
{
  const GList *oldest = self->recent.head;

  return oldest && now - ((const Recent *) oldest->data)->running_time >= SECOND;
}

static void
add_to_second (Summary *self, const Recent *frame)
{
  if (has_expired (self, frame->running_time))
    raise_peak (&self->worst_second, get_recent_mean (self), FALSE);
  while (has_expired (self, frame->running_time)) {
    g_autofree Recent *oldest = g_queue_pop_head (&self->recent);

    self->recent_sum -= oldest->mean.value;
  }
  self->recent_sum += frame->mean.value;
  g_queue_push_tail (&self->recent, g_memdup2 (frame, sizeof *frame));
}

void
gst_cuda_flip_summary_add_scores (
    Summary *self, const GstCudaVisionJob *job, guint64 frame, const GcvFlipResult *scores)
{
  const GstCudaFlipPeak mean = { frame, GST_BUFFER_PTS (job->buffer), scores->mean };
  const gboolean is_first = self->compared++ == 0;

  self->sum_of_means += scores->mean;
  raise_peak (&self->worst, mean, is_first);
  raise_peak (
      &self->worst_local, (GstCudaFlipPeak){ frame, mean.pts, scores->local_mean }, is_first);
  if (is_first)
    self->worst_second = (GstCudaFlipPeak){ frame, mean.pts, 0 };
  if (GST_CLOCK_TIME_IS_VALID (job->running_time))
    add_to_second (self, &(Recent){ mean, job->running_time });
}

static void
set_peak (GstStructure *message, const gchar *prefix, const GstCudaFlipPeak *peak)
{
  g_autofree gchar *mean = g_strconcat (prefix, "-mean", NULL);
  g_autofree gchar *frame = g_strconcat (prefix, "-frame", NULL);
  g_autofree gchar *pts = g_strconcat (prefix, "-pts", NULL);

  gst_structure_set (message, mean, G_TYPE_DOUBLE, peak->value, frame, G_TYPE_UINT64, peak->frame,
      pts, GST_TYPE_CLOCK_TIME, peak->pts, NULL);
}

GstStructure *
gst_cuda_flip_summary_describe (const Summary *self)
{
  GstStructure *message = gst_structure_new ("cudaflip-summary", "frames", G_TYPE_UINT64,
      self->compared, "unpaired", G_TYPE_UINT64, self->unpaired, "without-regions", G_TYPE_UINT64,
      self->without_regions, "above-threshold", G_TYPE_UINT64, self->above_threshold, "missing",
      G_TYPE_UINT64, self->missing, "repeated", G_TYPE_UINT64, self->repeated, "early-start",
      G_TYPE_UINT64, self->early_start, "late-start", G_TYPE_UINT64, self->late_start,
      "missing-at-end", G_TYPE_UINT64, self->missing_at_end, "longest-freeze", G_TYPE_UINT64,
      self->longest_freeze, NULL);

  if (self->compared == 0)
    return message;

  gst_structure_set (
      message, "mean", G_TYPE_DOUBLE, self->sum_of_means / (gdouble) self->compared, NULL);
  set_peak (message, "worst", &self->worst);
  set_peak (message, "worst-local", &self->worst_local);
  if (self->recent.length > 0) {
    GstCudaFlipPeak second = self->worst_second;

    raise_peak (&second, get_recent_mean (self), FALSE);
    set_peak (message, "worst-second", &second);
  }
  if (self->has_tags) {
    g_autofree gchar *own = gst_video_colorimetry_to_string (&self->tags[0]);
    g_autofree gchar *other = gst_video_colorimetry_to_string (&self->tags[1]);

    gst_structure_set (message, "colorimetry", G_TYPE_STRING, own, "colorimetry-guessed",
        G_TYPE_BOOLEAN, self->guessed[0], "reference-colorimetry", G_TYPE_STRING, other,
        "reference-colorimetry-guessed", G_TYPE_BOOLEAN, self->guessed[1], "frame-rate",
        G_TYPE_DOUBLE, self->frame_rates[0], "reference-frame-rate", G_TYPE_DOUBLE,
        self->frame_rates[1], NULL);
  }
  return message;
}

void
gst_cuda_flip_summary_clear (Summary *self)
{
  g_queue_clear_full (&self->recent, g_free);
  *self = (Summary){ 0 };
}
