/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One analyser's work on one frame. */
#pragma once

#include "cuda/image/exposure.h"
#include "gst/base/frame-state.h"
#include "gst/base/mask.h"
#include "gst/base/motion.h"
#include "gst/meta/results.h"
#include "gst/reference/paired-frame.h"

G_BEGIN_DECLS

typedef struct
{
  GstElement *element;
  GstCudaVisionFrameState *state;
  GcvStream *stream;
  /* Clean pixels, in the device's memory. In sRGB, unless the class reads them as they are coded.
   */
  GcvFrame frame;
  /* Metas may be added to it while collecting. */
  GstBuffer *buffer;
  const GstVideoInfo *info;
  GstClockTime running_time;
  /* The frame does not follow on from the last one: it is the first, or came after a seek. */
  gboolean restart;

  /* A snapshot of the subclass's settings, which no other thread changes. */
  gconstpointer settings;
  /* Also TRUE on the first frame after release(). */
  gboolean settings_changed;
  /* The flags of the `overlay` property. */
  guint overlay;
  const gchar *result_name;
  /* From the second input or the reference, if the class has one. */
  GstCudaVisionPairedFrame *paired;

  /* To be filled with scalars and arrays. Fields of any other type, such as GBytes, travel to the
   * elements downstream, but into no message or file. */
  GstStructure *result;
  /* Set it if the frame gets no result. */
  gboolean skipped;
  /* Set it if the result's coordinates are not the frame's, and it has a placement of its own. */
  gboolean places_result;
  gboolean collecting;
  /* Has the frame as it is coded. */
  GstCudaVisionMapping mapping;

  /*< private >*/
  GstCudaVisionMotion *motion;
  GstCudaVisionMask *mask;
  GcvExposure *exposure;
  /* The frame before and, if it is @metered, after automatic exposure. */
  GcvFrame unexposed, exposed;
  gboolean metered, uses_exposure;
} GstCudaVisionJob;

/* While submitting: makes the job's frame a well exposed one. If the light has changed suddenly,
 * the frame is submitted and collected a second time, as a restart. */
gboolean gst_cuda_vision_job_expose (GstCudaVisionJob *job, GError **error);

/* While submitting: what `mask-location` and `roi-type` leave of the frame, as a mask that is
 * stretched over it. With aligned corners, which are for looking up points, a file alone keeps its
 * own size. *@mask is NULL if neither is set, and else valid until the job is collected. */
gboolean gst_cuda_vision_job_get_mask (
    GstCudaVisionJob *job, GcvMaskParams params, const GcvMask **mask, GError **error);
gboolean gst_cuda_vision_job_has_roi_type (const GstCudaVisionJob *job);

/* While submitting: says that collecting may add regions of @type, so that the chain ends before an
 * element that needs them. */
void gst_cuda_vision_job_announce_regions (GstCudaVisionJob *job, const gchar *type);
/* While collecting: adds a region of interest for @box, which @placement maps to the buffer. Its id
 * is @id, plus a multiple of 2^24 that keeps it apart from those of other elements. It is also a
 * detection in GStreamer's analytics metadata.
 *
 * Returns: (transfer none) (nullable): NULL if it lies outside the picture */
GstVideoRegionOfInterestMeta *gst_cuda_vision_job_add_region (const GstCudaVisionJob *job,
    const gchar *type, gint id, GstVideoRectangle box, GcvMatrix placement, gfloat confidence);
/* The map from the job's frame to the buffer. */
GcvMatrix gst_cuda_vision_job_get_placement (const GstCudaVisionJob *job);

/* While submitting: starts the motion stage, unless an element before this one in the chain has.
 * The motion is since the last frame that this element collected, if it asked for it then too.
 *
 * Returns: (transfer none): valid until the job is collected, by when its camera is filled in */
const GcvMotion *gst_cuda_vision_job_get_motion (GstCudaVisionJob *job, GError **error);

/* Adds to the overlay. Takes references of its own. A @layer without a size gets the frame's, and
 * one that is not placed is stretched over the frame.
 *
 * An element adds each layer twice: as it submits, so that it can be drawn without a wait, and as
 * it collects. One that cannot do the first sets the state's draws_late. */
void gst_cuda_vision_job_add_layer (GstCudaVisionJob *job, const GcvLayer *layer);
/* While submitting. @flag, in device memory, says whether collecting will read the frame again. */
void gst_cuda_vision_job_set_veto (GstCudaVisionJob *job, const gboolean *flag);

/* Posts @structure (transfer full) as an element message, with `result-name`, `pts` and
 * `running-time`. */
void gst_cuda_vision_job_post (const GstCudaVisionJob *job, GstStructure *structure);
void gst_cuda_vision_job_post_scalars (const GstCudaVisionJob *job);

/* For settings that depend on each other: they are written one by one, and need not make sense in
 * between. Returns TRUE if @error was a GCV_ERROR_INVALID, which it turns into a warning. */
gboolean gst_cuda_vision_job_keep_earlier_settings (const GstCudaVisionJob *job, GError **error);

/* Lets go of the frames and the result. */
void gst_cuda_vision_job_clear (GstCudaVisionJob *job);

G_END_DECLS
