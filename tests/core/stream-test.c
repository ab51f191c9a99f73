/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/arena.h"
#include "cuda/core/array.h"
#include "cuda/core/threads.h"
#include "cuda/core/transfer.h"
#include "tests/support/backends.h"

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
  return g_test_run ();
}
