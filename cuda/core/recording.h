/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A list of kernel launches, and the order among them.
 *
 * Stream capture would cost a driver call for each kernel of each frame. Recording into plain
 * arrays costs none, and shows which nodes of a kept graph are out of date. */
#pragma once

#include "cuda/core/common.h"

#include <cuda_runtime_api.h>

G_BEGIN_DECLS

#define GCV_MAX_KERNEL_ARGUMENTS 24
#define GCV_NO_STEP (-1)

typedef struct
{
  gconstpointer kernel;
  dim3 grid;
  dim3 block;
  gsize shared_size;
} GcvLaunch;

/* For each branch, its latest step that must finish first. */
typedef struct
{
  gint steps[GCV_BRANCHES];
} GcvPrerequisites;

typedef struct
{
  GcvLaunch launch;
  GcvPrerequisites after;
  gint argument_count;
  gint urgency;
  /* Into the recording's arguments. The last one marks the end. */
  guint offsets[GCV_MAX_KERNEL_ARGUMENTS + 1];
} GcvStep;

typedef struct
{
  GArray *steps;
  GByteArray *arguments;

  GcvPrerequisites branches[GCV_BRANCHES];
  gint branch;
  gboolean forked;
  /* Of the steps to come. A reset keeps it. */
  gint urgency;
} GcvRecording;

void gcv_recording_init (GcvRecording *recording);
void gcv_recording_clear (GcvRecording *recording);
/* Empties it, and keeps its memory. */
void gcv_recording_reset (GcvRecording *recording);

/* As gcv_stream_resume() and gcv_stream_join(). */
void gcv_recording_resume (GcvRecording *recording, gint branch);
void gcv_recording_join (GcvRecording *recording, gint branch);

/* Copies the arguments. An empty grid adds nothing. */
void gcv_recording_add (GcvRecording *recording, const GcvLaunch *launch,
    const gconstpointer *arguments, const gsize *argument_sizes, gint argument_count);

/* Whether both have the same kernels in the same order. */
gboolean gcv_recording_has_same_shape (const GcvRecording *a, const GcvRecording *b);
/* For two of one shape: whether a step also has the same grid and arguments. */
gboolean gcv_recording_has_same_step (const GcvRecording *a, const GcvRecording *b, guint index);

static inline GcvStep *
gcv_recording_get_step (const GcvRecording *recording, guint index)
{
  return &g_array_index (recording->steps, GcvStep, index);
}

G_END_DECLS
