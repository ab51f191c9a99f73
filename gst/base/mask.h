/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What `mask-location` and `roi-type` leave of each frame. */
#pragma once

#include "cuda/image/mask.h"
#include "gst/reference/still.h"

G_BEGIN_DECLS

typedef struct
{
  gchar *location;
  /* Each write has the file read again, even under the same name. */
  guint location_writes;
  gchar *roi_type;
} GstCudaVisionMaskSettings;

/* The streaming thread's. Starts as zeros. */
typedef struct
{
  /* Of the regions, or 0 for the whole frame. */
  GQuark roi_type;
  /* The file, in host memory, or NULL. */
  GstCudaVisionStill *still;

  /*< private >*/
  guint location_writes;
  GcvMask *mask;
  /* The mask has been given @still. */
  gboolean has_picture;
  /* Whether a region of @roi_type has come. Until then, after the first frame, the other types. */
  gboolean found;
  GHashTable *other_types;
} GstCudaVisionMask;

/* 0 if regions are not asked for. */
GQuark gst_cuda_vision_mask_settings_get_roi_type (const GstCudaVisionMaskSettings *settings);
void gst_cuda_vision_mask_set_roi_type (GstCudaVisionMask *self, GQuark roi_type);

/* Reads the file, if that is still to do. Fails at once if @pad starts flushing. */
gboolean gst_cuda_vision_mask_load (GstCudaVisionMask *self,
    const GstCudaVisionMaskSettings *settings, GstPad *pad, GError **error);

/* For @frame, which is the picture of @buffer. The mask is stretched over it. Of @params, only the
 * size may change.
 *
 * Returns: (transfer none): valid until the next call */
const GcvMask *gst_cuda_vision_mask_paint (GstCudaVisionMask *self, GcvStream *stream,
    GstBuffer *buffer, const GcvFrame *frame, const GcvMaskParams *params, GError **error);

/* At the end of a stream: has @element warn if no frame had a region, as after a misspelling. */
void gst_cuda_vision_mask_conclude (GstCudaVisionMask *self, GstElement *element);

/* Frees what depends on the stream. */
void gst_cuda_vision_mask_release (GstCudaVisionMask *self);
void gst_cuda_vision_mask_clear (GstCudaVisionMask *self);

G_END_DECLS
