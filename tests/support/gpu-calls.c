/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/gpu-calls.h"

static GMutex lock;
static GpuCalls calls;
static gint until_failure;
static const gchar *failed;
static gboolean fails_again;

GpuCalls
gpu_calls_get (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return calls;
}

void
gpu_calls_fail (gint nth)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  until_failure = nth;
  fails_again = TRUE;
  failed = NULL;
}

void
gpu_calls_fail_briefly (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  until_failure = 1;
  fails_again = FALSE;
  failed = NULL;
}

const gchar *
gpu_calls_get_failed (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return failed;
}

void real_usleep (gulong microseconds) __asm__("__real_g_usleep");
void wrap_usleep (gulong microseconds) __asm__("__wrap_g_usleep");

void
wrap_usleep (gulong microseconds)
{
  real_usleep (microseconds);
  g_mutex_lock (&lock);
  calls.sleeps++;
  g_mutex_unlock (&lock);
}

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#include <string.h>

/* @fault is cudaSuccess for a call that is never made to fail. @count runs if the call succeeds. */
#define WRAP(function, fault, parameters, arguments, count) \
  cudaError_t real_##function parameters __asm__("__real_" #function); \
  cudaError_t wrap_##function parameters __asm__("__wrap_" #function); \
  cudaError_t wrap_##function parameters \
  { \
    if ((fault) != cudaSuccess && is_due_to_fail (#function)) \
      return fault; \
    const cudaError_t status = real_##function arguments; \
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock); \
    if (status == cudaSuccess) \
      count; \
    return status; \
  }

static gboolean
is_due_to_fail (const gchar *function)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  const gboolean due = until_failure == 1;

  until_failure = MAX (until_failure - 1, 0);
  if (due && !failed && fails_again && strstr (function, "lloc"))
    until_failure = 1;
  if (due)
    failed = function;
  return due;
}

static void
count_creation (void)
{
  calls.created++;
  calls.alive++;
}

static void
count_copy (enum cudaMemcpyKind kind, gsize size)
{
  (*(kind == cudaMemcpyHostToDevice ? &calls.uploads : &calls.downloads))++;
  *(kind == cudaMemcpyHostToDevice ? &calls.uploaded_bytes : &calls.downloaded_bytes) += size;
}

/* clang-format off */
WRAP (cudaMalloc, cudaErrorMemoryAllocation, (void **data, size_t size), (data, size), count_creation ())
WRAP (cudaHostAlloc, cudaErrorMemoryAllocation, (void **data, size_t size, unsigned flags),
    (data, size, flags), count_creation ())
WRAP (cudaStreamCreateWithFlags, cudaErrorMemoryAllocation, (cudaStream_t *stream, unsigned flags),
    (stream, flags), count_creation ())
WRAP (cudaGraphInstantiate, cudaErrorMemoryAllocation,
    (cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags),
    (executable, graph, flags), count_creation ())
WRAP (cudaFree, cudaSuccess, (void *data), (data), calls.alive--)
WRAP (cudaFreeHost, cudaSuccess, (void *data), (data), calls.alive--)
WRAP (cudaStreamDestroy, cudaSuccess, (cudaStream_t stream), (stream), calls.alive--)
WRAP (cudaGraphExecDestroy, cudaSuccess, (cudaGraphExec_t executable), (executable), calls.alive--)
WRAP (cudaGraphLaunch, cudaErrorLaunchOutOfResources, (cudaGraphExec_t executable, cudaStream_t stream),
    (executable, stream), calls.launches++)
WRAP (cudaLaunchKernel, cudaErrorLaunchOutOfResources,
    (const void *kernel, dim3 grid, dim3 block, void **values, size_t shared, cudaStream_t stream),
    (kernel, grid, block, values, shared, stream), calls.launches++)
WRAP (cudaMemcpyAsync, cudaErrorUnknown,
    (void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream),
    (to, from, size, kind, stream), count_copy (kind, size))
WRAP (cudaStreamSynchronize, cudaSuccess, (cudaStream_t stream), (stream), calls.waits++)
/* clang-format on */
#endif
