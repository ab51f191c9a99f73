/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracing, and the macros that let C and CUDA compile the same header. */
#pragma once

/* Early releases of CUDA 12 make this a macro, on which GLib trips. */
#pragma push_macro("__noinline__")
#undef __noinline__
#include <glib.h>
#pragma pop_macro("__noinline__")

#include <math.h>
#include <string.h>

G_BEGIN_DECLS

/* Arithmetic that both back ends compile. */
#ifdef __CUDACC__
#define GCV_INLINE static __host__ __device__ __forceinline__
#else
#define GCV_INLINE static inline __attribute__ ((always_inline))
#endif

/* nvcc hands its own pragma on to the host compiler, which warns of it. */
#if defined(__CUDA_ARCH__)
#define GCV_UNROLL _Pragma ("unroll")
#elif defined(__CUDACC__)
#define GCV_UNROLL
#else
#define GCV_UNROLL _Pragma ("GCC unroll 32")
#endif

/* For a long loop, to keep several of a GPU thread's loads in flight. */
#ifdef __CUDA_ARCH__
#define GCV_UNROLL_LOADS _Pragma ("unroll 8")
#else
#define GCV_UNROLL_LOADS
#endif

/* A hot CPU loop: also compiled for AVX2 and FMA, and picked at load time. ThreadSanitizer is not
 * ready yet when the loader picks. */
#if defined(HAVE_TARGET_CLONES) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define GCV_VECTORISED __attribute__ ((target_clones ("arch=x86-64-v3", "default")))
#else
#define GCV_VECTORISED
#endif

/* How many lines of work a stream can run side by side. */
#define GCV_BRANCHES 12

/* A named range on this thread's NVTX timeline. */
void gcv_trace_begin (const gchar *name);
void gcv_trace_end (void);

GCV_INLINE gint
gcv_div_up (gint value, gint divisor)
{
  return (value + divisor - 1) / divisor;
}

GCV_INLINE gint
gcv_clamp (gint value, gint low, gint high)
{
  return MIN (MAX (value, low), high);
}

/* The bits of floats that are not negative are in the order of their values. */
GCV_INLINE guint32
gcv_float_bits (gfloat value)
{
  guint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

GCV_INLINE gfloat
gcv_bits_float (guint32 bits)
{
  gfloat value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

/* NaN gives @low. GCC vectorises the comparisons, but not fminf and fmaxf. */
GCV_INLINE gfloat
gcv_clampf (gfloat value, gfloat low, gfloat high)
{
#ifdef __CUDA_ARCH__
  return fminf (fmaxf (value, low), high);
#else
  value = value > low ? value : low;
  return value < high ? value : high;
#endif
}

G_END_DECLS
