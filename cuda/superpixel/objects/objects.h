/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows objects through a video from their masks on one frame, with no look ahead.
 *
 * Both back ends give the same bytes. The work runs on a stream of its own, beside its user's. */
#pragma once

#include "cuda/motion/motion.h"
#include "cuda/superpixel/objects/work.h"

G_BEGIN_DECLS

typedef struct
{
  /* Call gcv_stream_follow() on it before work that reads what is below, or a wait for it. */
  GcvStream *stream;
  /* u8 [height, width]: 0, or an object's number from 1 on. */
  GcvArray *labels;
  /* i32 [count, 5]: a GcvObjectBox for each object. */
  GcvArray *boxes;
  /* The same on the host, from after that wait until the next frame. */
  const GcvObjectBox *report;
  /* Likewise for each object, whether it is not lost. */
  const gboolean *followed;
} GcvObjectsResult;

typedef struct _GcvObjects GcvObjects;

/* For @count objects, up to GCV_MAX_OBJECTS, in frames like that of @motion. @stream is the user's.
 * Until there is a seed, all are lost. */
GcvObjects *gcv_objects_new (
    GcvStream *stream, const GcvMotion *motion, gint count, GError **error);
void gcv_objects_free (GcvObjects *self);

/* From the next frame on, the result shows only what @mask includes. May be NULL. */
void gcv_objects_set_mask (GcvObjects *self, const GcvMask *mask);

/* A @seed, which is like the result's labels and in host memory, says where the objects are in this
 * frame. Without one they are followed from the last. The caller clears @result. */
gboolean gcv_objects_submit (GcvObjects *self, const GcvFrame *frame, const GcvMotion *motion,
    const guint8 *seed, GcvObjectsResult *result, GError **error);

void gcv_objects_result_clear (GcvObjectsResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvObjects, gcv_objects_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvObjectsResult, gcv_objects_result_clear)

G_END_DECLS
