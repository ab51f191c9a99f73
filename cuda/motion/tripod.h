/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's motion without drift: each frame is also compared with a key frame. */
#pragma once

#include "cuda/image/matrix.h"
#include "cuda/motion/motion.h"

G_BEGIN_DECLS

typedef struct _GcvTripod GcvTripod;

GcvTripod *gcv_tripod_new (GcvStream *stream, gint width, gint height, GError **error);
void gcv_tripod_free (GcvTripod *self);

/* @motion is that of @frame. A wait for the stream serves both. */
gboolean gcv_tripod_submit (
    GcvTripod *self, const GcvFrame *frame, const GcvMotion *motion, GError **error);
/* Takes the map of the scene from the last frame to this one, and corrects it and whether it was
 * found. */
void gcv_tripod_collect (GcvTripod *self, gboolean starts_shot, GcvMatrix *step, gboolean *found);

static inline GcvMatrix
gcv_camera_get_matrix (const GcvCamera *camera)
{
  GcvMatrix matrix = GCV_MATRIX_IDENTITY;

  for (gint i = 0; i < 6; i++)
    matrix.m[i] = camera->map[i / 3][i % 3];
  return matrix;
}

G_END_DECLS
