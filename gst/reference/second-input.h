/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An analyser with a request pad for a second stream, whose frames it pairs with the main one's. It
 * has the properties `pairing`, `pairing-tolerance`, `pairing-offset` and `pairing-timeout`. */
#pragma once

#include "gst/base/analyser.h"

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

/* The frame that goes with a job's. The fields after @source are set only if one was found. */
struct _GstCudaVisionPairedFrame
{
  GstCudaVisionPairState state;
  GstCudaVisionPairSource source;
  gint width, height;
  GstClockTime pts;
  /* Never 0, and the same for as long as the paired frame is the same picture. */
  guint64 serial;
  /* The results that it carried, or NULL. */
  const GstStructure *results;

  /*< private >*/
  GstBuffer *buffer;
  const GstVideoInfo *info;
  const GcvFrame *frame;
  struct _GstCudaVisionMapping *mapping;
};

#define GST_TYPE_CUDA_VISION_PAIRED_ANALYSER (gst_cuda_vision_paired_analyser_get_type ())
G_DECLARE_DERIVABLE_TYPE (GstCudaVisionPairedAnalyser, gst_cuda_vision_paired_analyser, GST,
    CUDA_VISION_PAIRED_ANALYSER, GstCudaVisionAnalyser)

struct _GstCudaVisionPairedAnalyserClass
{
  GstCudaVisionAnalyserClass parent_class;
};

/* Adds the request pad @name. @caps is a caps string, or NULL for those of the main pads. */
void gst_cuda_vision_paired_analyser_class_add_pad (
    GstCudaVisionPairedAnalyserClass *klass, const gchar *name, const gchar *caps);

/* Returns: (transfer none): the pixels of the paired frame that was found, in the memory of the
 * job's stream, until the job ends. They are uploaded only if this is called. */
const GcvFrame *gst_cuda_vision_job_get_paired_pixels (GstCudaVisionJob *job, GError **error);

G_END_DECLS
