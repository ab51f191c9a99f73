/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A libFuzzer entry point for the long-range kernel. See .ci/check-fuzz. */
#include "cuda/saliency/params.h"

int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autofree gchar *text = g_strndup (size > 0 ? (const gchar *) data : "", size);
  g_autoptr (GError) error = NULL;
  GcvLongRangeKernel kernel;

  const gboolean parsed = gcv_long_range_kernel_parse (&kernel, text, &error);
  g_assert_true (parsed == !error);
  for (gint i = 0; parsed && i < kernel.width * kernel.height; i++)
    g_assert_true (isfinite (kernel.weights[i]));
  return 0;
}
