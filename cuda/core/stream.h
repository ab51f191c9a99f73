/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's line of work on a device.
 *
 * On the CPU, work is done when it is asked for. On CUDA it is recorded, and gcv_stream_submit()
 * launches the recording as one graph. Graphs are kept, so a sequence that has run before costs one
 * launch, and about a microsecond for each kernel whose grid or arguments have changed since.
 *
 * Recording cannot fail: submitting or waiting reports any fault. */
#pragma once

#include "cuda/core/device.h"

G_BEGIN_DECLS

typedef struct _GcvStream GcvStream;

GcvStream *gcv_stream_new (GcvDevice *device, GError **error);
void gcv_stream_free (GcvStream *stream);

GcvDevice *gcv_stream_get_device (const GcvStream *stream);
GcvBackend gcv_stream_get_backend (const GcvStream *stream);

/* When the GPU is full, kernels of a higher urgency get its room first. That suits a long line of
 * short kernels, which would otherwise queue behind every large one. */
typedef enum
{
  GCV_URGENCY_NORMAL,
  GCV_URGENCY_HIGH,
  GCV_URGENCY_HIGHER,
  GCV_URGENCY_HIGHEST,
} GcvUrgency;

/* For all that is recorded from now on. */
void gcv_stream_set_urgency (GcvStream *stream, GcvUrgency urgency);

/* The back end's table of stages: @table_cpu or @table_cuda. */
#ifdef HAVE_CUDA
#define GCV_STAGES(stream, table) \
  (gcv_stream_get_backend (stream) == GCV_BACKEND_CUDA ? &table##_cuda : &table##_cpu)
#else
#define GCV_STAGES(stream, table) (&table##_cpu)
#endif

/* Starts what has been recorded, after all that was submitted before. */
gboolean gcv_stream_submit (GcvStream *stream, GError **error);
/* Submits, and returns when all the stream's work is done. With none, it costs nothing. */
gboolean gcv_stream_wait (GcvStream *stream, GError **error);
/* Spins until what is submitted is done. Returns FALSE on a fault, which a wait then reports. */
gboolean gcv_stream_poll (GcvStream *stream);
/* What @stream submits from now on runs after what @other has submitted. */
gboolean gcv_stream_follow (GcvStream *stream, GcvStream *other, GError **error);
/* The same, and one wait for @stream serves both.
 * Until that wait, @other's work is not done, though a wait for it returns at once. */
gboolean gcv_stream_take_over (GcvStream *stream, GcvStream *other, GError **error);
/* For a caller that gives up halfway: drops what is recorded, and waits for what is submitted. */
void gcv_stream_discard (GcvStream *stream);

/* Work in one branch runs in order, and branches run side by side. A recording starts in branch 0,
 * and ends when all its branches have. On the CPU these three do nothing.
 *
 * fork:   go on in @branch, after what the current branch holds so far.
 * resume: go on in @branch, after its own work only.
 * join:   stay in the current branch, and go on after what @branch holds so far. */
void gcv_stream_fork (GcvStream *stream, gint branch);
void gcv_stream_resume (GcvStream *stream, gint branch);
void gcv_stream_join (GcvStream *stream, gint branch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvStream, gcv_stream_free)

G_END_DECLS
