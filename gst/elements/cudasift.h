/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudasift offers to the elements after it in a chain, before its work is done. */
#pragma once

#include "cuda/sift/params.h"

G_BEGIN_DECLS

#define GST_CUDA_SIFT_OFFER "sift"

typedef struct
{
  /* They are ready once its work is. */
  GcvStream *stream;
  const GcvSiftFeatures *features;
  const GcvSiftParams *params;
  gint width, height;
} GstCudaSiftOffer;

G_END_DECLS
