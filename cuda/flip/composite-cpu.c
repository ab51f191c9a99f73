/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/composite.h"
#include "cuda/flip/stages.h"

void
gcv_flip_find_translucency_cpu (GcvStream *stream, const GcvFlipTask *task)
{
  for (gint y = 0; y < task->height && !*task->translucent; y++) {
    for (gint x = 0; x < task->width; x++)
      *task->translucent |= gcv_flip_is_translucent (task, x, y);
  }
}
