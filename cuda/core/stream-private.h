/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/core/workers.h"

typedef struct _GcvQueue GcvQueue;

struct _GcvStream
{
  GcvDevice *device;
  /* NULL on the CPU. */
  GcvQueue *queue;
  /* Started on first use. */
  GcvWorkers *workers;
  gint worker_count;
};
