/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that passes between a network's layers. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/nn/model.h"

G_BEGIN_DECLS

/* [height][width][channels], in the back end's precision. */
typedef struct
{
  gpointer values;
  gint width, height, channels;
  /* In values. */
  gint stride;
} GcvFeatures;

typedef struct _GcvNetwork GcvNetwork;

G_END_DECLS
