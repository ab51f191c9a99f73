/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One buffer on its way through a chain of elements. */
#pragma once

#include "cuda/draw/layer.h"
#include "cuda/motion/motion.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

typedef enum
{
  GST_CUDA_VISION_DRAW_AUTO,
  GST_CUDA_VISION_DRAW_NOW,
  GST_CUDA_VISION_DRAW_LATER,
} GstCudaVisionDraw;

/* Work for the host that needs only @stream's results, and changes nothing that others use. */
typedef struct
{
  GcvStream *stream;
  void (*run) (gpointer data);
  gpointer data;
} GstCudaVisionHostWork;

typedef struct
{
  /* Writable, though its memory may be shared. Until all is collected it may be swapped for a copy.
   */
  GstBuffer *buffer;
  /* The buffers that it replaced, which submitted work may still read. */
  GPtrArray *replaced;
  const GstVideoInfo *info;
  /* The device that has admitted the chain, with a reference, or NULL. */
  GcvDevice *admitted_by;

  /* Set by an element as it submits. When the overlays so far are drawn, and whether the next
   * element must see what this one does to the buffer afterwards. */
  GstCudaVisionDraw draw;
  gboolean ends_chain;
  /* By algorithm, results that are only submitted, for the elements that build on them. */
  GData *offers;
  /* The latest that an element has submitted for this frame, or that came with it. */
  const GcvMotion *motion;
  /* Has a key for each type of region of interest that collecting may add. */
  GData *coming_regions;
  /* A chain that spins may do this while the GPU finishes the others' work. */
  GstCudaVisionHostWork host_work;

  /* To draw without a wait first: the layers that collecting will give, and the flags that say that
   * it will read the frame again. */
  GArray *layers;
  GcvVetoes vetoes;
  /* Some element needs the clean frame, or knows its layers, only when it collects. */
  gboolean draws_late;
  /* Set by an element as it collects, if its veto was raised. */
  gboolean vetoed;
} GstCudaVisionFrameState;

/* Waits for the chain's turn on @device, unless it has one. */
static inline void
gst_cuda_vision_frame_state_enter (GstCudaVisionFrameState *state, GcvDevice *device)
{
  if (state->admitted_by)
    return;
  state->admitted_by = gcv_device_ref (device);
  gcv_admission_enter (gcv_device_get_admission (device));
}

static inline void
gst_cuda_vision_frame_state_leave (GstCudaVisionFrameState *state)
{
  if (state->admitted_by)
    gcv_admission_leave (gcv_device_get_admission (state->admitted_by));
  g_clear_pointer (&state->admitted_by, gcv_device_unref);
}

G_END_DECLS
