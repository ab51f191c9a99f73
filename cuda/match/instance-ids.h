/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each copy of a reference an id that lasts from frame to frame. The copies look alike, so
 * only their places tell them apart. */
#pragma once

#include "cuda/match/geometry.h"
#include "cuda/match/params.h"

G_BEGIN_DECLS

/* An id waits this many frames for its copy to be found again. */
#define GCV_INSTANCE_MEMORY 30

typedef struct
{
  gint id;
  /* Where it was last found, and its speed in pixels a frame. */
  gdouble x, y, dx, dy;
  /* Frames since then. */
  gint missed;
} GcvKnownInstance;

/* Starts as zeros. */
typedef struct
{
  gint count, next_id;
  GcvKnownInstance known[2 * GCV_MAX_INSTANCES];
} GcvInstanceIds;

/* Once a frame, with the @boxes around up to GCV_MAX_INSTANCES copies. Fills in their @ids. */
void gcv_instance_ids_assign (GcvInstanceIds *self, const GcvBox *boxes, gint count, gint *ids);

G_END_DECLS
