/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the Itti-Koch model, and collects what each of its stages made. */
#pragma once

#include "cuda/saliency/params.h"
#include "tests/support/image.h"

typedef struct
{
  gchar name[32];
  gint count, height, width;
  /* [count][height][width] */
  gfloat values[];
} Stage;

/* The stages of the last of @images, which are @interval seconds apart: level-2 to level-8, then
 * contrasts, pyramids, channels and saliency, each of these followed by its normalised-NAME. */
GPtrArray *run_stages (GcvStream *stream, const GPtrArray *images, GcvFormat format,
    gdouble interval, const GcvIttiParams *params);
