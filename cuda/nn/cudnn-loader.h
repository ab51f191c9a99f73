/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cuDNN's functions. The library is never linked, so that the plugin loads without it. */
#pragma once

#include "cuda/core/error.h"

#include <cudnn.h>

G_BEGIN_DECLS

#define GCV_CUDNN_FUNCTIONS(X) \
  X (Create) \
  X (Destroy) \
  X (SetStream) \
  X (GetErrorString) \
  X (BackendCreateDescriptor) \
  X (BackendDestroyDescriptor) \
  X (BackendSetAttribute) \
  X (BackendGetAttribute) \
  X (BackendFinalize) \
  X (BackendExecute)

typedef struct
{
#define GCV_CUDNN_MEMBER(name) __typeof__ (cudnn##name) *name;
  GCV_CUDNN_FUNCTIONS (GCV_CUDNN_MEMBER)
#undef GCV_CUDNN_MEMBER
} GcvCudnn;

/* Fails with GCV_ERROR_UNAVAILABLE. Once loaded, the library stays. */
const GcvCudnn *gcv_cudnn_load (GError **error);

/* Only what no later try could mend is GCV_ERROR_UNAVAILABLE. */
GcvError gcv_cudnn_classify (cudnnStatus_t status);

G_END_DECLS
