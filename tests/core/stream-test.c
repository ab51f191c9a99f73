/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/arena.h"
#include "cuda/core/array.h"
#include "cuda/core/device-private.h"
#include "cuda/core/threads.h"
#include "cuda/core/transfer.h"
#include "tests/support/backends.h"
#include "tests/support/gpu-calls.h"

#ifdef HAVE_CUDNN
#include "cuda/nn/cudnn-loader.h"
#endif

#define WORDS 100000

/* The same sequence three times, with other values and memory, so that a kept graph is updated. */
static void
test_branches (GcvStream *stream)
{
  for (guint32 round = 1; round <= 3; round++) {
    g_autoptr (GcvArena) arena = gcv_arena_new (stream);
    const gsize count = WORDS + round;
    guint32 *first = gcv_arena_array (arena, guint32, count);
    guint32 *second = gcv_arena_array (arena, guint32, count);
    guint32 *both = gcv_arena_array (arena, guint32, 2 * count);

    g_assert_true (gcv_arena_check (arena, NULL));
    gcv_stream_fill (stream, first, round, count);
    gcv_stream_fork (stream, 1);
    gcv_stream_copy (stream, both, first, 4 * count);
    gcv_stream_resume (stream, 0);
    gcv_stream_fill (stream, second, 10 * round, count);
    gcv_stream_copy (stream, both + count, second, 4 * count);
    gcv_stream_join (stream, 1);
    gcv_stream_fill (stream, first, 0, count);

    g_autofree guint32 *values = test_download (stream, both, 8 * count);
    for (gsize i = 0; i < 2 * count; i++)
      g_assert_cmpuint (values[i], ==, i < count ? round : 10 * round);
  }
}

static void
test_copy_rows (GcvStream *stream)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  guint8 source[3][64];

  for (gsize i = 0; i < sizeof source; i++)
    source[i / 64][i % 64] = (guint8) (i + 1);
  const guint8 *from = gcv_arena_upload (arena, source, sizeof source);

  for (gsize offset = 0; offset < 2; offset++) {
    guint8 *to = gcv_arena_array (arena, guint8, 3 * 48);

    gcv_stream_copy_rows (stream, to, 48, from + offset, 64, 37, 3);
    g_autofree guint8 *copy = test_download (stream, to, (gsize) 3 * 48);
    for (gint i = 0; i < 3 * 48; i++)
      g_assert_cmpuint (copy[i], ==, i % 48 < 37 ? source[i / 48][i % 48 + offset] : 0);
  }
}

static void
count_visits (gpointer visits, gint begin, gint end, gint worker)
{
  for (gint row = begin; row < end; row++)
    ((gint *) visits)[row]++;
}

static void
test_rows (void)
{
  gint visits[101] = { 0 };

  for (gint rows = 0; rows <= 100; rows++)
    gcv_parallel_for (rows, 1 + rows % 3, count_visits, visits);
  for (gint row = 0; row <= 100; row++)
    g_assert_cmpint (visits[row], ==, 100 - row);
}

static void
test_arrays_are_recycled (GcvStream *stream)
{
  GcvArray *first = gcv_array_new (stream, GCV_TYPE_F32, 1000, 6, NULL);
  gconstpointer memory = first->data;

  gcv_array_unref (first);
  g_autoptr (GcvArray) second = gcv_array_new (stream, GCV_TYPE_F32, 1001, 6, NULL);
  g_autoptr (GcvArray) third = gcv_array_new (stream, GCV_TYPE_F32, 1001, 6, NULL);
  g_assert_true (second->data == memory);
  g_assert_true (third->data != memory);
}

static void
test_too_much_memory (GcvStream *stream)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GError) error = NULL;

  g_assert_null (gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, (gsize) 1 << 60));
  g_assert_null (gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, 16));
  g_assert_false (gcv_arena_check (arena, &error));
  g_assert_error (error, GCV_ERROR, GCV_ERROR_NO_MEMORY);
}

static void
test_one_wait_for_two_streams (GcvStream *stream)
{
  g_autoptr (GcvStream) other = gcv_stream_new (gcv_stream_get_device (stream), NULL);
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  guint32 *words = gcv_arena_array (arena, guint32, 100 * WORDS);
  guint32 *last = gcv_arena_pinned (arena, guint32, 1);
  const gint waits = gpu_calls_get ().waits;

  gcv_stream_fill (other, words, 7, (gsize) 100 * WORDS);
  g_assert_true (gcv_stream_submit (other, NULL) && gcv_stream_take_over (stream, other, NULL));
  gcv_stream_copy (stream, last, words + (gsize) 100 * WORDS - 1, sizeof *last);
  g_assert_true (gcv_stream_wait (stream, NULL) && gcv_stream_wait (other, NULL));
  g_assert_cmpuint (*last, ==, 7);
  g_assert_cmpint (
      gpu_calls_get ().waits - waits, ==, gcv_stream_get_backend (stream) == GCV_BACKEND_CUDA);
}

static void
use_array (GcvStream *stream, gint rows)
{
  gcv_array_unref (gcv_array_new (stream, GCV_TYPE_U8, rows, 0, NULL));
}

/* Freeing stalls a GPU, so other videos would lose frames. */
static void
test_freeing_is_spread (GcvStream *stream)
{
  enum
  {
    BLOCKS = 50
  };
  GcvDevice *device = gcv_stream_get_device (stream);
  GcvAdmission *admission = gcv_device_get_admission (device);
  GcvBlock *blocks[BLOCKS];

  gcv_device_trim (device);
  for (gint i = 0; i < BLOCKS; i++)
    blocks[i] = gcv_device_take_block (device, GCV_MEMORY_DEVICE, 1, NULL);
  for (gint i = 0; i < BLOCKS; i++)
    gcv_device_return_block (device, blocks[i]);
  g_usleep (G_USEC_PER_SEC);
  use_array (stream, 10 * WORDS);
  g_assert_cmpuint (device->idle_blocks.length, ==, BLOCKS);

  gcv_admission_enter (admission);
  gcv_admission_enter (admission);
  gcv_device_trim_if_quiet (device);
  g_assert_cmpuint (device->idle_blocks.length, ==, BLOCKS);
  gcv_admission_leave (admission);
  gcv_device_trim_if_quiet (device);
  g_assert_cmpuint (device->idle_blocks.length, ==, 0);
  gcv_admission_leave (admission);
}

/* Also when the new size is always found in the cache. */
static void
test_old_sizes_are_freed (GcvStream *stream)
{
  GcvDevice *device = gcv_stream_get_device (stream);

  gcv_device_trim (device);
  use_array (stream, 10 * WORDS);
  use_array (stream, WORDS);
  g_usleep (G_USEC_PER_SEC);
  use_array (stream, WORDS);
  g_assert_cmpuint (device->idle_blocks.length, ==, 2);

  for (gint i = 0; i < 1000; i++)
    use_array (stream, WORDS);
  g_assert_cmpuint (device->idle_blocks.length, ==, 1);
}

static void
test_peak_is_kept (GcvStream *stream)
{
  GcvDevice *device = gcv_stream_get_device (stream);
  g_autoptr (GcvArray) held = gcv_array_new (stream, GCV_TYPE_U8, WORDS, 0, NULL);

  gcv_device_trim (device);
  use_array (stream, WORDS);
  gcv_array_clear (&held);
  g_usleep (G_USEC_PER_SEC);
  for (gint i = 0; i < 2000; i++)
    use_array (stream, WORDS);
  g_assert_cmpuint (device->idle_blocks.length, ==, 2);
}

static void
test_shortage_frees_the_cache (GcvStream *cpu, GcvStream *cuda)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (cuda);

  use_array (cuda, WORDS);
  gpu_calls_fail_briefly ();
  g_assert_nonnull (gcv_arena_array (arena, guint8, WORDS));
  g_assert_cmpstr (gpu_calls_get_failed (), ==, "cudaMalloc");
  g_assert_cmpuint (gcv_stream_get_device (cuda)->idle_blocks.length, ==, 0);
}

#ifdef HAVE_CUDNN
static void
test_cudnn_errors (void)
{
  g_assert_cmpint (
      gcv_cudnn_classify (CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH), ==, GCV_ERROR_UNAVAILABLE);
  g_assert_cmpint (gcv_cudnn_classify (CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED), ==,
      GCV_ERROR_NO_MEMORY);
  g_assert_cmpint (gcv_cudnn_classify (CUDNN_STATUS_EXECUTION_FAILED), ==, GCV_ERROR_CUDA);
  g_assert_cmpint (gcv_cudnn_classify (CUDNN_STATUS_NOT_INITIALIZED), ==, GCV_ERROR_CUDA);
}
#endif

/* Each user fills the memory and reads back its last word, and none waits before all have
 * submitted. */
static void
test_shared_arenas (GcvStream *stream)
{
  enum
  {
    USERS = 20,
    SIZE = 1 << 20
  };
  g_autoptr (GcvArena) own = gcv_arena_new (stream);
  g_autoptr (GHashTable) distinct = g_hash_table_new (NULL, NULL);
  guint32 *last = gcv_arena_pinned (own, guint32, USERS), *words[USERS];
  GcvStream *streams[USERS];
  GcvArena *arenas[USERS];

  for (gint i = 0; i < USERS; i++) {
    streams[i] = gcv_stream_new (gcv_stream_get_device (stream), NULL);
    arenas[i] = gcv_arena_new_shared (streams[i], "test");
    words[i] = gcv_arena_array (arenas[i], guint32, SIZE);
    g_hash_table_add (distinct, words[i]);
  }
  for (gint i = 0; i < USERS; i++) {
    for (gint round = 0; round < 20; round++)
      gcv_stream_fill (streams[i], words[i], i, SIZE);
    gcv_stream_copy (streams[i], last + i, words[i] + SIZE - 1, sizeof *last);
    g_assert_true (gcv_arena_submit (arenas[i], NULL));
  }
  for (gint i = 0; i < USERS; i++) {
    g_assert_true (gcv_stream_wait (streams[i], NULL));
    g_assert_cmpuint (last[i], ==, i);
    gcv_arena_free (arenas[i]);
    gcv_stream_free (streams[i]);
  }
  g_assert_cmpuint (g_hash_table_size (distinct), ==,
      gcv_stream_get_backend (stream) == GCV_BACKEND_CUDA ? GCV_VIDEOS_AT_ONCE : USERS);
}

static void
test_import (GcvStream *cpu, GcvStream *cuda)
{
  const gint64 values[] = { 1, -2, G_MAXINT64 };
  g_autoptr (GcvArray) host = gcv_array_new_from_host (cpu, GCV_TYPE_I64, 3, 0, values, NULL);
  g_autoptr (GcvArray) gpu = gcv_array_import (host, cuda, NULL);
  g_autoptr (GcvArray) same = gcv_array_import (gpu, cuda, NULL);
  g_autoptr (GcvArray) back = gcv_array_import (gpu, cpu, NULL);

  g_assert_true (gpu != host && same == gpu);
  g_assert_cmpmem (back->data, gcv_array_get_size (back), values, sizeof values);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/stream/branches", test_branches);
  test_add_for_backends ("/stream/copy-rows", test_copy_rows);
  g_test_add_func ("/threads/rows", test_rows);
  test_add_for_backends ("/stream/too-much-memory", test_too_much_memory);
  test_add_for_backends ("/array/recycled", test_arrays_are_recycled);
  test_add_comparison ("/array/import", test_import);
  test_add_for_backends ("/stream/take-over", test_one_wait_for_two_streams);
  test_add_for_backends ("/arena/shared", test_shared_arenas);
  test_add_for_backends ("/device/old-sizes", test_old_sizes_are_freed);
  test_add_for_backends ("/device/freeing-is-spread", test_freeing_is_spread);
  test_add_for_backends ("/device/peak", test_peak_is_kept);
  test_add_comparison ("/device/shortage", test_shortage_frees_the_cache);
#ifdef HAVE_CUDNN
  g_test_add_func ("/cudnn/errors", test_cudnn_errors);
#endif
  return g_test_run ();
}
