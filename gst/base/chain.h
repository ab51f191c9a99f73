/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a frame through elements that are linked directly, with one wait for them all.
 *
 * The first element has each one submit its work, has the last one draw, waits, and has each one
 * collect. The buffer then travels through their pads as usual, and each element only reports how
 * it fared. A link with a probe on it ends the chain, so a probe sees just what it would otherwise.
 */
#pragma once

#include "gst/base/drawer.h"
#include "gst/meta/geometry.h"

#include <gst/base/gstbasetransform.h>

G_BEGIN_DECLS

typedef struct _GstCudaVisionMember GstCudaVisionMember;

/* All run on the streaming thread, with the member's stream lock. They set @error with
 * GST_FLOW_ERROR. After a submit that succeeds comes either collect or abandon. */
typedef struct
{
  /* Whether it can take a frame that has not come through its sink pad. */
  gboolean (*can_join) (GstCudaVisionMember *member, GstCudaVisionFrameState *state);
  /* Negotiation and QoS, for such a frame. */
  GstFlowReturn (*admit) (GstCudaVisionMember *member, GstBuffer *buffer);
  GstFlowReturn (*submit) (
      GstCudaVisionMember *member, GstCudaVisionFrameState *state, GError **error);
  gboolean (*collect) (GstCudaVisionMember *member, GstCudaVisionFrameState *state, GError **error);
  void (*abandon) (GstCudaVisionMember *member);
} GstCudaVisionMemberClass;

/* An element's part in chains. */
struct _GstCudaVisionMember
{
  const GstCudaVisionMemberClass *klass;
  GstBaseTransform *element;
  GstCudaVisionDrawer drawer;
  GstVideoInfo info;
  /* Another of our elements is downstream, however far. */
  gboolean followed;
  /* Only queues lie between it and that element. */
  gboolean followed_closely;
  gboolean live;
  GstCudaVisionGeometry geometry;

  /* How the last frame fared. The element takes the error. */
  GstFlowReturn flow;
  GError *error;
  GstClockTime processing_time;

  /*< private >*/
  guint64 ticket;
  GstCudaVisionDraw draw;
};

/* @member starts as zeros, and lasts as long as @element. */
void gst_cuda_vision_member_init (
    GstCudaVisionMember *member, const GstCudaVisionMemberClass *klass, GstBaseTransform *element);
void gst_cuda_vision_member_stop (GstCudaVisionMember *member);

/* Whether a chain has already done @member's work on @buffer. */
gboolean gst_cuda_vision_member_has_done (const GstCudaVisionMember *member, GstBuffer *buffer);

/* Unless that is so, runs a chain that starts at @member. Takes @buffer, and returns (transfer
 * full) the one to go on with. */
GstBuffer *gst_cuda_vision_member_process (GstCudaVisionMember *member, GstBuffer *buffer);

G_END_DECLS
