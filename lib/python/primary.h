/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA's primary contexts. PyTorch, CuPy and JAX work in those, and GStreamer makes others. */
#pragma once

#include <gst/gst.h>

/* From now on, elements of @pipeline that ask for a CUDA context get their GPU's primary one. */
void cudavision_python_use_primary_context (GstElement *pipeline);

/* The GPU that device memory is on, or -1. */
gint gcv_primary_find_gpu (gconstpointer address);
gboolean gcv_primary_owns (gconstpointer address);
/* Returns when the work so far on @stream, a CUstream in @gpu's primary context, is done. */
void gcv_primary_wait (gint gpu, gpointer stream);
