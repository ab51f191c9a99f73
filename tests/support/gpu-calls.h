/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the plugin's calls into the CUDA runtime, and makes one of them fail. The linker sends the
 * calls here: see gpu_call_wraps in tests/local.mk. Without CUDA there are none. */
#pragma once

#include <glib.h>

typedef struct
{
  /* Allocations, streams and executable graphs: made so far, and not freed yet. */
  gint created, alive;
  gint launches;
  /* Waits for the GPU, and sleeps, of which a live wait has one or more. */
  gint waits, sleeps;
  gint uploads, downloads;
  gsize uploaded_bytes, downloaded_bytes;
} GpuCalls;

GpuCalls gpu_calls_get (void);

/* The next allocation fails, and its second try does not. */
void gpu_calls_fail_briefly (void);
/* The @nth allocation, copy or launch from now on fails, and so does a second try at an allocation.
 * 0 is none. */
void gpu_calls_fail (gint nth);
/* The function that was made to fail since, or NULL. */
const gchar *gpu_calls_get_failed (void);
