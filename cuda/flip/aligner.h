/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs the frames of two streams by their pictures. It keeps copies of a window of the reference's
 * frames, and decides for each frame of the main stream once it has seen some that follow it. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* How many frames may be added beyond the one that is decided. */
#define GCV_ALIGNER_LOOKAHEAD 8
#define GCV_ALIGNER_MIN_WINDOW (2 * GCV_ALIGNER_LOOKAHEAD)
#define GCV_ALIGNER_MAX_WINDOW 4096
/* What a window may take unless its size is given. */
#define GCV_ALIGNER_WINDOW_BYTES (512 << 20)

typedef struct _GcvAligner GcvAligner;

typedef struct
{
  /* Valid until the next call that adds or decides. NULL if the frame has no partner. */
  const GcvFrame *frame;
  /* As it was added. */
  gconstpointer note;
  /* It was an earlier frame's partner too. */
  gboolean repeated;
} GcvAlignment;

/* Keeps @window reference frames, an eighth of them from before the last partner. */
GcvAligner *gcv_aligner_new (GcvStream *stream, gint window, GError **error);
void gcv_aligner_free (GcvAligner *aligner);

gboolean gcv_aligner_is_full (const GcvAligner *aligner);
/* How many of its reference frames follow the last partner, or -1 before the first pair. */
gint gcv_aligner_count_ahead (const GcvAligner *aligner);

/* Unless it is full. Only records: the pixels must last until the stream's next wait. Times are in
 * seconds. @note is freed with g_free(). */
gboolean gcv_aligner_add_reference (GcvAligner *aligner, const GcvFrame *frame, gdouble time,
    gdouble duration, gpointer note, GError **error);
/* Waits for the stream. With @same_clock, the first partner is expected at the frame's own time,
 * and else at the reference's start. */
gboolean gcv_aligner_add_frame (
    GcvAligner *aligner, const GcvFrame *frame, gdouble time, gboolean same_clock, GError **error);
/* How many frames were added and not yet decided. */
gint gcv_aligner_count_undecided (const GcvAligner *aligner);
/* For the oldest of those. */
GcvAlignment gcv_aligner_decide (GcvAligner *aligner);
/* Forgets them. */
void gcv_aligner_flush (GcvAligner *aligner);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvAligner, gcv_aligner_free)

G_END_DECLS
