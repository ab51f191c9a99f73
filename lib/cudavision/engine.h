/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The matcher and the SIFT descriptor without a pipeline. All data is in host memory. An engine is
 * for one thread at a time. */
#pragma once

#include <cudavision/result.h>

G_BEGIN_DECLS

#define CUDAVISION_ERROR (cudavision_error_quark ())

typedef enum
{
  CUDAVISION_ERROR_UNAVAILABLE,
  CUDAVISION_ERROR_NO_MEMORY,
  CUDAVISION_ERROR_CUDA,
  CUDAVISION_ERROR_INVALID,
} CudaVisionError;

typedef enum
{
  /* CUDA if it can be used, else the CPU. */
  CUDAVISION_BACKEND_AUTO,
  CUDAVISION_BACKEND_CUDA,
  CUDAVISION_BACKEND_CPU,
} CudaVisionBackend;

/* As cudasift's `profile`. */
typedef enum
{
  CUDAVISION_PROFILE_FAST,
  CUDAVISION_PROFILE_OPENCV,
} CudaVisionProfile;

typedef struct _CudaVisionEngine CudaVisionEngine;

GQuark cudavision_error_quark (void);

/**
 * cudavision_engine_new:
 * @device_id: the GPU, whose primary context is used, or -1 for the first. Naming one implies CUDA.
 *
 * Returns: (transfer full) (nullable): an engine, or NULL with @error set
 */
CudaVisionEngine *cudavision_engine_new (CudaVisionBackend backend, gint device_id, GError **error);
/* @engine: (transfer full) (nullable) */
void cudavision_engine_free (CudaVisionEngine *engine);
/* Returns: CUDA or CPU */
CudaVisionBackend cudavision_engine_get_backend (const CudaVisionEngine *engine);

/**
 * cudavision_engine_match_images:
 * @descriptors: (transfer none): those of all images, one after another, @length values each
 * @type: CUDAVISION_UINT8 or CUDAVISION_FLOAT32. Floats are rounded to 256 levels between their
 *   lowest and highest; whole numbers that span at most 255 lose nothing.
 * @length: 1 to 256
 * @ends: (transfer none) (array length=images): cumulative counts; the last is the total, n
 * @ratio: Lowe's ratio, such as 0.8
 *
 * Returns: (transfer full) (nullable): @images rows of n entries, for g_free(), or NULL with @error
 * set. Entry (j, i) is the index within image j of descriptor i's match, or -1.
 */
gint32 *cudavision_engine_match_images (CudaVisionEngine *engine, gconstpointer descriptors,
    CudaVisionType type, gint length, const gint *ends, gint images, gdouble ratio, GError **error);

/**
 * cudavision_engine_describe:
 * @grey: (transfer none): 8-bit pixels, in rows that are @stride bytes apart
 * @keypoints: (inout) (transfer none) (array length=count): position, size and angle of each
 * @orient: replace each angle by the dominant one first
 *
 * Returns: (transfer full) (nullable): CUDAVISION_DESCRIPTOR_SIZE bytes for each keypoint, for
 *   g_free(), or NULL with @error set
 */
guint8 *cudavision_engine_describe (CudaVisionEngine *engine, CudaVisionProfile profile,
    const guint8 *grey, gint width, gint height, gint stride, CudaVisionKeypoint *keypoints,
    gint count, gboolean orient, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudaVisionEngine, cudavision_engine_free)

G_END_DECLS
