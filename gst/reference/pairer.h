/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rules by which a frame of the main stream finds its paired frame among those of a second
 * stream. It neither locks nor waits. */
#pragma once

#include "gst/reference/colour-tags.h"

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_VISION_PAIRING_TIME,
  GST_CUDA_VISION_PAIRING_ORDER,
  /* See content.h. */
  GST_CUDA_VISION_PAIRING_CONTENT,
} GstCudaVisionPairing;

/* A frame's place in running time. Either time may be GST_CLOCK_TIME_NONE. */
typedef struct
{
  GstClockTime start, duration;
  /* It is the last moment of the frame before a seek's position. Whether a stream has one depends
   * on how its container rounds, and clipping gave it the start of the frame after it. */
  gboolean clipped;
} GstCudaVisionSpan;

typedef struct
{
  GstBuffer *buffer;
  GstVideoInfo info;
  GstCudaVisionSpan span;
  guint64 serial;
  GstCudaVisionColourTags guessed_tags;
  /* Frames are numbered from 0 in each epoch, which begins at a flush. A still has -1. */
  guint64 epoch;
  gint64 index;
} GstCudaVisionSideFrame;

typedef struct
{
  GstCudaVisionPairing pairing;
  /* Of the main frame. Without a start on either side, frames pair by order. */
  GstCudaVisionSpan span;
  /* 0 is half the shorter of the two frames' durations, and lets no frame serve twice. */
  GstClockTime tolerance;
  /* Added to the second stream's running times. */
  GstClockTimeDiff offset;
} GstCudaVisionPairingRequest;

/* All zeros is an empty one. */
typedef struct
{
  /* Of GstCudaVisionSideFrame, the oldest first. */
  GQueue frames;
  /* The stream ended after one frame. */
  gboolean is_still;
  gboolean ended;

  /*< private >*/
  /* The first frame, for as long as it is the only one, and whether a flush came after it. */
  GstCudaVisionSideFrame sole;
  gboolean sole_flushed;
  gboolean has_several;
  /* No frame will come before this running time. */
  GstClockTime gap_end;
  /* For pairing by order: the main frames that were passed over, less the frames lost here. */
  gint64 to_skip;
} GstCudaVisionPairer;

GstCudaVisionSpan gst_cuda_vision_get_span (
    GstBuffer *buffer, const GstVideoInfo *info, const GstSegment *segment);

/* What the second stream does. The pairer takes a reference to the frame's buffer. */
void gst_cuda_vision_pairer_add (GstCudaVisionPairer *self, const GstCudaVisionSideFrame *frame);
void gst_cuda_vision_pairer_add_gap (GstCudaVisionPairer *self, GstClockTime end);
void gst_cuda_vision_pairer_set_ended (GstCudaVisionPairer *self, gboolean ended);
/* A still outlasts a flush. */
void gst_cuda_vision_pairer_flush (GstCudaVisionPairer *self);
void gst_cuda_vision_pairer_clear (GstCudaVisionPairer *self);

/* Returns FALSE if the answer depends on frames to come, unless this is the @last_chance. Else
 * @paired gets a reference to its buffer, which is NULL if there is no paired frame. */
gboolean gst_cuda_vision_pairer_pair (GstCudaVisionPairer *self,
    const GstCudaVisionPairingRequest *request, gboolean last_chance,
    GstCudaVisionSideFrame *paired);

/* Hands over the oldest frame, which must exist. */
void gst_cuda_vision_pairer_take (GstCudaVisionPairer *self, GstCudaVisionSideFrame *frame);

/* Both keep pairing by order in step: a main frame was dropped, or the oldest here must go. */
void gst_cuda_vision_pairer_skip (GstCudaVisionPairer *self);
void gst_cuda_vision_pairer_lose_oldest (GstCudaVisionPairer *self);

G_END_DECLS
