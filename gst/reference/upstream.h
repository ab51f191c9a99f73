/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds out whether holding up one input of an element would hold up its other. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct
{
  /* The side stream has passed a tee, so others depend on its flow. */
  gboolean side_has_tee;
  /* Both streams have passed one element, or may turn out to once the main one is linked. */
  gboolean common_source;
  /* That element's thread is the one that delivers the main stream. */
  gboolean common_thread;
} GstCudaVisionUpstream;

/* Follows the links that exist now, from both sink pads. */
GstCudaVisionUpstream gst_cuda_vision_trace_upstream (GstPad *main_pad, GstPad *side_pad);

G_END_DECLS
