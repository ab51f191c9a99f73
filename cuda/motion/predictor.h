/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Predicts a hand-held camera's velocity, as a slow pan plus shake. The shake is an autoregressive
 * process that is learnt as it comes, since a walk, a car and a long lens each shake in their way.
 */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

#define GCV_PREDICTOR_ORDER 3

/* All zeros is a new one. */
typedef struct
{
  gdouble pan;
  /* The latest first, and their mean products with it. */
  gdouble shake[GCV_PREDICTOR_ORDER + 1], autocovariance[GCV_PREDICTOR_ORDER + 1];
} GcvPredictor;

void gcv_predictor_add (GcvPredictor *self, gdouble velocity);
/* For a frame whose velocity is not known. Returns that of the pan, which dies down. */
gdouble gcv_predictor_skip (GcvPredictor *self);
void gcv_predictor_predict (const GcvPredictor *self, gdouble *velocities, gint count);

G_END_DECLS
