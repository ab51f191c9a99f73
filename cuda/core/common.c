/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/common.h"

#ifdef HAVE_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

void
gcv_trace_begin (const gchar *name)
{
#ifdef HAVE_CUDA
  nvtxRangePushA (name);
#endif
}

void
gcv_trace_end (void)
{
#ifdef HAVE_CUDA
  nvtxRangePop ();
#endif
}
