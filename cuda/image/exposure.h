/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Automatic exposure, for dark frames and for data that fills a small part of its samples.
 *
 * It changes only a frame's maps from samples to colours. A frame gets the levels of the ones
 * before it, and is metered beside the work on it, so that ordinary video pays no wait. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/image/work.h"

G_BEGIN_DECLS

/* All zeros is a new one. Clear it before it serves another stream. */
typedef struct
{
  GcvArena *arena;
  GcvMetering metering;
  gboolean gliding;
} GcvExposure;

/* Applies the levels to @frame. The first frame, and one with @restart, is metered at once, with a
 * wait. */
gboolean gcv_exposure_apply (
    GcvExposure *exposure, GcvStream *stream, GcvFrame *frame, gboolean restart, GError **error);
/* Records the metering of that frame, which collecting needs. */
void gcv_exposure_record (GcvExposure *exposure, GcvStream *stream);
/* A flag in device memory, which is raised if collecting will return FALSE. */
const gboolean *gcv_exposure_get_veto (const GcvExposure *exposure);
/* After the wait. Returns FALSE if the light has changed so much that the frame should be done
 * again. */
gboolean gcv_exposure_collect (GcvExposure *exposure);
void gcv_exposure_clear (GcvExposure *exposure);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvExposure, gcv_exposure_clear)

G_END_DECLS
