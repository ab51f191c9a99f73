/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that put out a warped picture, perhaps after looking ahead.
 *
 * A subclass analyses each frame as any analyser does, and leaves a note on it. When enough frames
 * have followed, it plans the frame's warp from the notes. To put out another size, it overrides
 * transform_caps and fixate_caps. */
#pragma once

#include "cuda/image/matrix.h"
#include "gst/base/analyser.h"

G_BEGIN_DECLS

#define GST_TYPE_CUDA_VISION_WARPER (gst_cuda_vision_warper_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstCudaVisionWarper, gst_cuda_vision_warper, GST, CUDA_VISION_WARPER, GstCudaVisionAnalyser)

struct _GstCudaVisionWarperClass
{
  GstCudaVisionAnalyserClass parent_class;

  /* Streaming thread. @notes are those of the frame that goes out, and of the @count - 1 after it
   * that are held. Fills in @result, and returns the affine map from the pixels of @output to the
   * frame's. Frames may be held over a release(), so what it works with must outlast that. */
  GcvMatrix (*plan) (GstCudaVisionWarper *self, gconstpointer notes, gint count,
      const GstVideoInfo *output, GstStructure *result);

  /*< private >*/
  gsize note_size;
};

/* In place of gst_cuda_vision_analyser_class_set_algorithm(). Adds the property `lookahead`, which
 * is a gint at @lookahead_offset in the settings. */
void gst_cuda_vision_warper_class_set_algorithm (GstCudaVisionWarperClass *klass,
    const gchar *algorithm, gsize settings_size, gsize lookahead_offset, gsize note_size);

/* Every collect() ends with this. It copies @note, and keeps the job's result for plan(). */
void gst_cuda_vision_warper_leave_note (
    GstCudaVisionWarper *self, GstCudaVisionJob *job, gconstpointer note);

/* In frames a second. That of @info, or a usual one if it is variable. */
gdouble gst_cuda_vision_video_info_guess_rate (const GstVideoInfo *info);

G_END_DECLS
