/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/kernel-probe.h"

static __global__ void
probe_kernel ()
{
}

cudaError_t
gcv_probe_kernels (gint *built_for)
{
  void (*const kernel) () = probe_kernel;
  cudaFuncAttributes attributes = {};
  const cudaError_t status =
      cudaFuncGetAttributes (&attributes, reinterpret_cast<const void *> (kernel));

  *built_for = attributes.ptxVersion;
  return status;
}
