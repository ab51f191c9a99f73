/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairing by content: feeds an aligner with the frames of both inputs. It belongs to the main
 * stream's thread. */
#pragma once

#include "cuda/flip/aligner.h"
#include "gst/reference/paired-frame.h"
#include "gst/reference/side-pad.h"

G_BEGIN_DECLS

/* All zeros is a new one. */
typedef struct
{
  GcvAligner *aligner;
  guint64 epoch;
  /* In seconds, of the newest frame of each input. */
  gdouble main_time, side_time;
} GstCudaVisionContent;

typedef struct
{
  GcvStream *stream;
  /* The frame to pair, and the buffers that follow it in the same caps and segment. */
  const GcvFrame *frame;
  GstBuffer *buffer;
  GQueue *following;
  const GstVideoInfo *info;
  const GstSegment *segment;

  /* In frames. 0 goes by their size. */
  gint window;
  GstClockTimeDiff offset;
  /* On the monotonic clock if an input is live, else 0. */
  gint64 deadline;
  /* The second stream cannot get far ahead, because one source feeds both. */
  gboolean common_source;
} GstCudaVisionContentRequest;

/* Leaves @paired alone if the frame has no partner, or if the second stream is a still. */
GstFlowReturn gst_cuda_vision_content_pair (GstCudaVisionContent *self, GstCudaVisionSidePad *pad,
    const GstCudaVisionContentRequest *request, GstCudaVisionPairedFrame *paired, GError **error);
/* The frames that were said to follow will not. */
void gst_cuda_vision_content_flush (GstCudaVisionContent *self);
/* Before the stream is freed. */
void gst_cuda_vision_content_clear (GstCudaVisionContent *self);

G_END_DECLS
