/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a second input or a reference gives for a frame. */
#pragma once

#include "gst/memory/mapping.h"
#include "gst/reference/pairer.h"

G_BEGIN_DECLS

typedef enum
{
  /* None is due: the pad is not in use, or this is the first frame under `against`. */
  GST_CUDA_VISION_PAIR_NONE,
  /* One is due, but the second stream has none for this frame. */
  GST_CUDA_VISION_PAIR_MISSING,
  GST_CUDA_VISION_PAIR_FOUND,
} GstCudaVisionPairState;

typedef enum
{
  GST_CUDA_VISION_PAIR_FROM_PAD,
  GST_CUDA_VISION_PAIR_FROM_FILE,
  GST_CUDA_VISION_PAIR_FROM_PREVIOUS,
  GST_CUDA_VISION_PAIR_FROM_FIRST,
} GstCudaVisionPairSource;

/* The frame that goes with one of the main stream. The fields after @source are set only if one was
 * found. */
typedef struct
{
  GstCudaVisionPairState state;
  GstCudaVisionPairSource source;
  gint width, height;
  GstClockTime pts;
  /* Never 0, and the same for as long as the paired frame is the same picture. */
  guint64 serial;
  /* The one that the main frame will have as the next frame's reference, or 0. */
  guint64 next_serial;
  /* The results that it carried, or NULL. */
  const GstStructure *results;
  /* NULL unless it came from the pad, by time or order. */
  GstBuffer *buffer;

  /* Only from the pad: as in GstCudaVisionSideFrame, and whether it has served before. */
  GstVideoInfo info;
  GstCudaVisionColourTags guessed_tags;
  guint64 epoch;
  gint64 index;
  gboolean repeated;

  /*< private >*/
  const GcvFrame *frame;
  GstCudaVisionMapping mapping;
} GstCudaVisionPairedFrame;

/* Takes @frame's reference to its buffer. */
void gst_cuda_vision_paired_frame_init (
    GstCudaVisionPairedFrame *paired, const GstCudaVisionSideFrame *frame);
/* Returns: (transfer none): the pixels of a frame that was found, in the memory of @stream's
 * device, until it is cleared. They are uploaded only if this is called. */
const GcvFrame *gst_cuda_vision_paired_frame_get_pixels (
    GstCudaVisionPairedFrame *paired, GcvStream *stream, GError **error);
/* All zeros is a cleared one. */
void gst_cuda_vision_paired_frame_clear (GstCudaVisionPairedFrame *paired);

G_END_DECLS
