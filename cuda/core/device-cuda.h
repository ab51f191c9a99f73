/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For host code that calls the CUDA runtime, or a library on top of it. */
#pragma once

#include "cuda/core/device.h"

#include <cuda_runtime_api.h>

G_BEGIN_DECLS

/* Runtime calls go to the current context, so they belong between these two. Never call
 * cudaSetDevice there: it would switch to the primary context. */
void gcv_device_push (GcvDevice *device);
void gcv_device_pop (GcvDevice *device);

/* Returns when @handle's work is done. A thread that sleeps keeps in *@expected_us, which starts at
 * 0, how long that usually takes. */
gboolean gcv_cuda_wait (cudaStream_t handle, gint64 *expected_us, GError **error);

gboolean gcv_cuda_check_at (
    cudaError_t status, const gchar *call, const GcvErrorOrigin *origin, GError **error);

#define gcv_cuda_check(status, call, error) \
  gcv_cuda_check_at (status, call, GCV_ERROR_HERE (0, 0), error)

/* Calls a runtime function, and is TRUE if it succeeded. */
#define GCV_CUDA_CALL(error, function, ...) \
  gcv_cuda_check (function (__VA_ARGS__), #function, error)

/* cudaGraphExecKernelNodeSetParams(), which would spend a third of its time finding @function. */
gboolean gcv_cuda_update_node (cudaGraphExec_t graph, cudaGraphNode_t node, cudaFunction_t function,
    const struct cudaKernelNodeParams *parameters, GError **error);

G_END_DECLS
