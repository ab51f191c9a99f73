/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of following objects, which each back end fills in. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"
#include "cuda/superpixel/objects/work.h"

G_BEGIN_DECLS

typedef void GcvObjFunc (GcvStream *stream, const GcvObjWork *work);
typedef void GcvObjFrameFunc (GcvStream *stream, const GcvObjWork *work, const GcvFrame *frame);

typedef struct
{
  /* Frame, flow, masks or the seed -> colours, motions, priors, the carried totals. */
  GcvObjFrameFunc *carry;
  /* Priors, models -> evidence, beliefs. */
  GcvObjFunc *infer;
  /* Beliefs -> masks, owners, the counts of colours. */
  GcvObjFunc *decide;
  /* Counts -> the models' colours. */
  GcvObjFunc *learn;
  /* Owners -> labels, boxes, the report, the models' areas. */
  GcvObjFrameFunc *publish;
} GcvObjStages;

extern const GcvObjStages gcv_obj_stages_cpu, gcv_obj_stages_cuda;

G_END_DECLS
