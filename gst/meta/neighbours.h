/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What stock elements do to the picture's geometry, where GStreamer does not tell a meta. */
#pragma once

#include "cuda/image/matrix.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

/* A scaler's map without borders, and with those that keep the picture's shape on screen. */
GcvMatrix gst_cuda_vision_get_stretch (const GstVideoInfo *from, const GstVideoInfo *to);
GcvMatrix gst_cuda_vision_get_letterbox (const GstVideoInfo *from, const GstVideoInfo *to);

/* Whether a scaler beyond @srcpad has add-borders=false. */
gboolean gst_cuda_vision_is_stretched_downstream (GstPad *srcpad);
/* Whether nothing but queues lies between @srcpad and an element of @type. */
gboolean gst_cuda_vision_is_queued_to (GstPad *srcpad, GType type);
/* Whether nothing but queues and caps filters lies between a decoder and @sinkpad, and no probe. */
gboolean gst_cuda_vision_is_straight_from_decoder (GstPad *sinkpad);
/* From the caps and properties of the elements between the last of ours and @sinkpad: what they
 * have done to the frame in hand. Returns FALSE if that cannot be told. */
gboolean gst_cuda_vision_retrace_upstream (GstPad *sinkpad, GcvMatrix *transform);

G_END_DECLS
