/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What analyser.c, the element, shares with analyser-job.c, which takes each frame through it. */
#pragma once

#include "cuda/image/converter.h"
#include "gst/base/analyser.h"
#include "gst/base/properties.h"

G_BEGIN_DECLS

typedef GstCudaVisionProperties Settings;

typedef struct
{
  /* Under the object lock. */
  Settings *settings;
  gboolean settings_written;

  /* The streaming thread's. */
  Settings *snapshot;
  gboolean settings_changed;
  GstCudaVisionBackend backend;
  /* Idle in a class without a request pad. */
  GstCudaVisionSecondInput *second_input;
  /* NULL in a class without one. */
  GstCudaVisionReference *reference;
  GstCudaVisionPairedFrame paired;
  GstCudaVisionMotion motion;
  GstCudaVisionMask mask;
  GcvConverter converter;
  GcvExposure exposure;
  GstCudaVisionJob job;
  gint width, height;
  gboolean restart;
  /* The times have been redefined since the frame with last_pts. */
  gboolean new_segment;
  GstClockTime last_pts;
  gboolean warned_of_drawing;
  gboolean warned_of_name;
} GstCudaVisionAnalyserPrivate;

#define PRIVATE(self) gst_cuda_vision_analyser_get_private (self)
#define CLASS(self) GST_CUDA_VISION_ANALYSER_GET_CLASS (self)

GstCudaVisionAnalyserPrivate *gst_cuda_vision_analyser_get_private (gpointer self);

/* Takes a device, and reads a reference file. Close also follows a failure. */
gboolean gst_cuda_vision_analyser_open (GstCudaVisionAnalyser *self, GError **error);
void gst_cuda_vision_analyser_close (GstCudaVisionAnalyser *self);

/* The virtual functions of GstCudaVisionFilter. */
GstFlowReturn gst_cuda_vision_analyser_submit (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error);
gboolean gst_cuda_vision_analyser_collect (
    GstCudaVisionFilter *filter, GstCudaVisionFrameState *state, GError **error);
void gst_cuda_vision_analyser_abandon (GstCudaVisionFilter *filter);
void gst_cuda_vision_analyser_finish (GstCudaVisionFilter *filter);

G_END_DECLS
