/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/predictor.h"

#define ORDER GCV_PREDICTOR_ORDER

/* For each frame. */
#define PAN_RATE 0.08
#define PAN_DECAY 0.02
#define LEARNING_RATE 0.005

static void
push (gdouble shake[ORDER + 1], gdouble latest)
{
  memmove (shake + 1, shake, ORDER * sizeof *shake);
  shake[0] = latest;
}

static void
learn (GcvPredictor *self, gdouble shake)
{
  push (self->shake, shake);
  for (gint lag = 0; lag <= ORDER; lag++) {
    gdouble *mean = &self->autocovariance[lag];

    *mean += LEARNING_RATE * (shake * self->shake[lag] - *mean);
  }
}

void
gcv_predictor_add (GcvPredictor *self, gdouble velocity)
{
  self->pan += PAN_RATE * (velocity - self->pan);
  learn (self, velocity - self->pan);
}

gdouble
gcv_predictor_skip (GcvPredictor *self)
{
  learn (self, 0);
  self->pan *= 1 - PAN_DECAY;
  return self->pan;
}

/* The Levinson-Durbin recursion. Reflections below 1 keep the prediction from growing. */
static void
fit (const gdouble autocovariance[ORDER + 1], gdouble weights[ORDER])
{
  gdouble error = autocovariance[0] + 1e-14;

  for (gint order = 0; order < ORDER; order++) {
    gdouble unexplained = autocovariance[order + 1], earlier[ORDER];

    for (gint i = 0; i < order; i++) {
      earlier[i] = weights[i];
      unexplained -= weights[i] * autocovariance[order - i];
    }

    const gdouble reflection = CLAMP (unexplained / error, -0.99, 0.99);
    for (gint i = 0; i < order; i++)
      weights[i] -= reflection * earlier[order - 1 - i];
    weights[order] = reflection;
    error *= 1 - reflection * reflection;
  }
}

void
gcv_predictor_predict (const GcvPredictor *self, gdouble *velocities, gint count)
{
  GcvPredictor future = *self;
  gdouble weights[ORDER];

  fit (self->autocovariance, weights);
  for (gint frame = 0; frame < count; frame++) {
    gdouble shake = 0;

    for (gint i = 0; i < ORDER; i++)
      shake += weights[i] * future.shake[i];
    push (future.shake, shake);
    future.pan *= 1 - PAN_DECAY;
    velocities[frame] = future.pan + shake;
  }
}
