/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's cases. Each algorithm's folder registers its own. */
#pragma once

#include "tests/support/image.h"

/* A video as NV12, decoded beforehand. */
typedef struct
{
  GcvStream *stream;
  GstVideoInfo info;
  gint width, height;
  GcvArena *arena;
  /* Of GstBuffer in system memory, and the same frames in device memory. */
  GPtrArray *buffers;
  GcvFrame *frames;
} BenchClip;

typedef struct
{
  const gchar *name;
  /* The fastest public implementation, and its milliseconds on an H200 at 1080p and 2160p, or 0. */
  const gchar *peer;
  gdouble peer_ms[2];
  /* If set, the case does not depend on the frame's size and runs once. */
  gboolean any_size;
  /* Handed to @set_up. */
  gint variant;

  gpointer (*set_up) (const BenchClip *clip, gint variant, GError **error);
  /* Timed: one whole library call, the wait included. @index counts the calls from 0. */
  gboolean (*run) (gpointer state, const BenchClip *clip, gint index, GError **error);
  /* Frees @state. May append a remark on the work done, such as "2000 points". */
  void (*tear_down) (gpointer state, GString *remark);
} BenchCase;

void bench_register (const BenchCase *cases, gsize count);

#define BENCH_REGISTER(cases) \
  __attribute__ ((constructor)) static void register_cases (void) \
  { \
    bench_register (cases, G_N_ELEMENTS (cases)); \
  }

/* At most @limit frames of the file, scaled to the size. NULL, with the reason printed, on failure.
 */
BenchClip *bench_clip_new (
    GcvStream *stream, const gchar *path, gint width, gint height, gint limit);
void bench_clip_free (BenchClip *clip);
/* Past its end the clip plays backwards, so its motion never jumps. */
gint bench_clip_position (const BenchClip *clip, gint index);
const GcvFrame *bench_clip_frame (const BenchClip *clip, gint index);

/* Whether the command line asks for the measurement called @name. */
gboolean bench_is_chosen (const gchar *name);
/* Sorts @times, and prints the start of a row: the name, the median, the 99th percentile, and the
 * CPU time for each from the total @cpu_time. */
void bench_print_times (const gchar *name, gdouble *times, gint count, GstClockTime cpu_time);
/* Of all the process's threads. */
GstClockTime bench_get_cpu_time (void);
gdouble bench_get_free_megabytes (GcvDevice *device);

/* Whole pipelines, with the plugin that GST_PLUGIN_PATH leads to. @context may be NULL. */
gboolean bench_pipelines (const BenchClip *clip, GstContext *context, gint frames);
/* Must come before anything else makes a CUDA context. */
gboolean bench_first_frame (const gchar *backend);
gboolean bench_streams (
    GcvDevice *device, GstContext *context, const gchar *h264_file, gint streams, gint seconds);
/* A context on so many multiprocessors of the first GPU. It lasts until the process ends. */
GcvDevice *bench_small_gpu_new (gint multiprocessors, GstContext **context, GError **error);
/* Prints the first error on @pipeline's bus, if there is one. */
gboolean bench_check_bus (GstElement *pipeline);
