/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's cases. Each algorithm's folder registers its own. */
#pragma once

#include "tests/support/image.h"

#define BENCH_CLIP_FRAMES 24

/* Moving pictures as NV12 in device memory. */
typedef struct
{
  GcvStream *stream;
  gint width, height;
  GcvArena *arena;
  GcvFrame frames[BENCH_CLIP_FRAMES];
  /* The same in system memory. */
  GstBuffer *buffers[BENCH_CLIP_FRAMES];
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

/* Fills the frame by mirroring @source, which keeps its detail. A still is panned. */
BenchClip *bench_clip_new (GcvStream *stream, const GPtrArray *source, gint width, gint height);
void bench_clip_free (BenchClip *clip);
/* The clip plays back and forth, so its motion never jumps. */
gint bench_clip_position (gint index);
const GcvFrame *bench_clip_frame (const BenchClip *clip, gint index);

/* Whether the command line asks for the measurement called @name. */
gboolean bench_is_chosen (const gchar *name);
/* Sorts @times, and prints the start of a row: the name, the median and the 99th percentile. */
void bench_print_times (const gchar *name, gdouble *times, gint count);
gdouble bench_get_free_megabytes (GcvDevice *device);

/* Whole pipelines, with the plugin that GST_PLUGIN_PATH leads to. */
gboolean bench_pipelines (const BenchClip *clip, gint frames);
/* Must come before anything else touches CUDA. */
gboolean bench_first_frame (const gchar *backend);
gboolean bench_streams (GcvDevice *device, const gchar *h264_file, gint streams, gint seconds);
/* Prints the first error on @pipeline's bus, if there is one. */
gboolean bench_check_bus (GstElement *pipeline);
