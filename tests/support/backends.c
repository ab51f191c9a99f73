/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/backends.h"

#include "cuda/core/arena.h"
#include "cuda/core/transfer.h"

#include <gst/gst.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

void
test_init (gint *argc, gchar ***argv)
{
#ifdef __SANITIZE_ADDRESS__
  /* With a tracer on, GStreamer loses an object as it reads its registry. */
  __lsan_disable ();
  gst_init (argc, argv);
  __lsan_enable ();
#else
  gst_init (argc, argv);
#endif
  g_test_init (argc, argv, NULL);
  /* That is when the leak tracer reports, with a warning, which fails the test. */
  if (g_getenv ("GST_TRACERS"))
    g_assert_cmpint (atexit (gst_deinit), ==, 0);
}

gboolean
test_require_gpu (void)
{
  g_autoptr (GError) error = NULL;

  if (gcv_cuda_probe (-1, &error))
    return TRUE;
  g_test_skip_printf ("needs a GPU: %s", error->message);
  return FALSE;
}

gchar *
test_require_data (const gchar *name)
{
  const gchar *folder = g_getenv ("GCV_TEST_DATA");
  g_autofree gchar *path = folder ? g_build_filename (folder, name, NULL) : NULL;

  if (path && g_file_test (path, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&path);
  g_test_skip_printf ("needs %s in GCV_TEST_DATA", name);
  return NULL;
}

/* The GPU's device is kept to the end, since making a CUDA context takes a third of a second. */
static GcvStream *
new_stream (GcvBackend backend)
{
  static GcvDevice *gpu;
  g_autoptr (GcvDevice) cpu = gcv_device_new_cpu ();
  g_autoptr (GError) error = NULL;

  if (backend == GCV_BACKEND_CUDA && !gpu)
    gpu = gcv_device_new_cuda (-1, &error);
  g_assert_no_error (error);

  GcvStream *stream = gcv_stream_new (backend == GCV_BACKEND_CUDA ? gpu : cpu, &error);
  g_assert_no_error (error);
  return stream;
}

static void
run_on_cpu (gconstpointer func)
{
  g_autoptr (GcvStream) stream = new_stream (GCV_BACKEND_CPU);

  ((void (*) (GcvStream *)) func) (stream);
}

static void
run_on_cuda (gconstpointer func)
{
  if (!test_require_gpu ())
    return;

  g_autoptr (GcvStream) stream = new_stream (GCV_BACKEND_CUDA);
  ((void (*) (GcvStream *)) func) (stream);
}

static void
run_comparison (gconstpointer func)
{
  if (!test_require_gpu ())
    return;

  g_autoptr (GcvStream) cpu = new_stream (GCV_BACKEND_CPU);
  g_autoptr (GcvStream) cuda = new_stream (GCV_BACKEND_CUDA);
  ((void (*) (GcvStream *, GcvStream *)) func) (cpu, cuda);
}

void
test_add_for_backends (const gchar *path, void (*func) (GcvStream *stream))
{
  g_autofree gchar *cpu_path = g_strconcat (path, "/cpu", NULL);
  g_autofree gchar *cuda_path = g_strconcat (path, "/cuda", NULL);

  g_test_add_data_func (cpu_path, (gconstpointer) func, run_on_cpu);
  g_test_add_data_func (cuda_path, (gconstpointer) func, run_on_cuda);
}

void
test_add_comparison (const gchar *path, void (*func) (GcvStream *cpu, GcvStream *cuda))
{
  g_test_add_data_func (path, (gconstpointer) func, run_comparison);
}

gpointer
test_download (GcvStream *stream, gconstpointer data, gsize size)
{
  g_autoptr (GError) error = NULL;
  gpointer copy = g_malloc (MAX (size, 1));

  if (gcv_stream_wait (stream, &error))
    gcv_device_download (gcv_stream_get_device (stream), copy, data, size, &error);
  g_assert_no_error (error);
  return copy;
}

gpointer
test_download_rows (GcvStream *stream, gconstpointer data, gsize stride, gsize row_size, gint rows)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  guint8 *packed = gcv_arena_array (arena, guint8, row_size * rows);

  gcv_stream_copy_rows (stream, packed, row_size, data, stride, row_size, rows);
  return test_download (stream, packed, row_size * rows);
}
