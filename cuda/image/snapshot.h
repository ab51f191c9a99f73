/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A copy of a frame's pixels that outlives the buffer they came in. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* All zeros is an empty one. */
typedef struct
{
  GcvFrame frame;
  GcvDevice *device;
  GcvBlock *block;
} GcvSnapshot;

/* Replaces @snapshot's picture. The copy is complete after the next gcv_stream_wait(). */
gboolean gcv_snapshot_take (
    GcvSnapshot *snapshot, GcvStream *stream, const GcvFrame *frame, GError **error);
void gcv_snapshot_clear (GcvSnapshot *snapshot);

G_END_DECLS
