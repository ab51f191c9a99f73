/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds out whether this build's kernels load in the current context. */
#pragma once

#include "cuda/core/common.h"

#include <cuda_runtime_api.h>

G_BEGIN_DECLS

/* @built_for is the compute capability that the loaded code was compiled for. */
cudaError_t gcv_probe_kernels (gint *built_for);

G_END_DECLS
