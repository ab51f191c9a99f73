/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's request pad for a second stream, whose frames it pairs with the main one's. The
 * element passes on the virtual functions of the same names. */
#pragma once

#include "gst/reference/paired-frame.h"
#include "gst/reference/pairer.h"

#include <gst/base/gstbasetransform.h>

G_BEGIN_DECLS

typedef struct
{
  GstCudaVisionPairing pairing;
  guint64 tolerance;
  gint64 offset;
  guint64 timeout;
  gint window;
} GstCudaVisionPairingSettings;

typedef struct _GstCudaVisionSecondInput GstCudaVisionSecondInput;

/* @chain_up is the class whose virtual functions do the rest. @settings are read under @element's
 * object lock. @answer adds the element's part to the pad's allocation and context queries. */
GstCudaVisionSecondInput *gst_cuda_vision_second_input_new (GstBaseTransform *element,
    const GstBaseTransformClass *chain_up, const GstCudaVisionPairingSettings *settings,
    GstPadQueryFunction answer);
void gst_cuda_vision_second_input_free (GstCudaVisionSecondInput *self);

/* Waits until it is known what goes with @buffer, and fills in @paired, which was cleared. */
GstFlowReturn gst_cuda_vision_second_input_pair (GstCudaVisionSecondInput *self, GstBuffer *buffer,
    const GstVideoInfo *info, const GcvFrame *frame, GcvStream *stream, GstClockTime running_time,
    GstCudaVisionPairedFrame *paired, GError **error);
/* Before that stream is freed. */
void gst_cuda_vision_second_input_forget_stream (GstCudaVisionSecondInput *self);
/* At the end of the main stream: reads the second to its end, unless it is live or seems endless.
 * Returns how many frames it has had in @epoch, or 0 if that is not known or it is a still. */
gint64 gst_cuda_vision_second_input_count_frames (GstCudaVisionSecondInput *self, guint64 epoch);
/* After that. */
void gst_cuda_vision_second_input_end (GstCudaVisionSecondInput *self);
gboolean gst_cuda_vision_second_input_is_requested (GstCudaVisionSecondInput *self);
/* Whether the next buffer might have to be held back until the one after it. */
gboolean gst_cuda_vision_second_input_may_hold (GstCudaVisionSecondInput *self);

GstPad *gst_cuda_vision_second_input_request_pad (
    GstCudaVisionSecondInput *self, GstPadTemplate *pad_template);
void gst_cuda_vision_second_input_release_pad (GstCudaVisionSecondInput *self, GstPad *pad);
GstFlowReturn gst_cuda_vision_second_input_submit_input_buffer (
    GstCudaVisionSecondInput *self, gboolean is_discont, GstBuffer *buffer);
gboolean gst_cuda_vision_second_input_src_event (GstCudaVisionSecondInput *self, GstEvent *event);
gboolean gst_cuda_vision_second_input_query (
    GstCudaVisionSecondInput *self, GstPadDirection direction, GstQuery *query);

/* These only take note, before the element does its own part. */
void gst_cuda_vision_second_input_sink_event (GstCudaVisionSecondInput *self, GstEvent *event);
void gst_cuda_vision_second_input_change_state (
    GstCudaVisionSecondInput *self, GstStateChange transition);
void gst_cuda_vision_second_input_stop (GstCudaVisionSecondInput *self);

G_END_DECLS
