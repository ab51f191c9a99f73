/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/admission.h"

#define WAITERS 5

typedef struct
{
  GcvAdmission admission;
  gint entered;
} Fixture;

static void
fill (Fixture *fixture, gconstpointer unused)
{
  gcv_admission_init (&fixture->admission);
  for (gint i = 0; i < GCV_VIDEOS_AT_ONCE; i++)
    gcv_admission_enter (&fixture->admission);
}

static void
empty (Fixture *fixture, gconstpointer unused)
{
  for (gint i = gcv_admission_count (&fixture->admission); i > 0; i--)
    gcv_admission_leave (&fixture->admission);
  g_assert_cmpint (fixture->admission.admitted, ==, 0);
  gcv_admission_clear (&fixture->admission);
}

/* Returns how many got in before it. */
static gpointer
pass_through (gpointer data)
{
  Fixture *fixture = data;

  gcv_admission_enter (&fixture->admission);
  const gint place = g_atomic_int_add (&fixture->entered, 1);
  gcv_admission_leave (&fixture->admission);
  return GINT_TO_POINTER (place);
}

static void
test_order (Fixture *fixture, gconstpointer unused)
{
  GThread *threads[WAITERS];

  fixture->admission.patience_us = G_TIME_SPAN_HOUR;
  for (gint i = 0; i < WAITERS; i++) {
    threads[i] = g_thread_new (NULL, pass_through, fixture);
    while (gcv_admission_count (&fixture->admission) <= GCV_VIDEOS_AT_ONCE + i)
      g_thread_yield ();
  }
  g_assert_cmpint (g_atomic_int_get (&fixture->entered), ==, 0);

  gcv_admission_leave (&fixture->admission);
  for (gint i = 0; i < WAITERS; i++)
    g_assert_cmpint (GPOINTER_TO_INT (g_thread_join (threads[i])), ==, i);
}

static void
test_stall (Fixture *fixture, gconstpointer unused)
{
  const gint64 start = g_get_monotonic_time ();

  gcv_admission_enter (&fixture->admission);
  g_assert_cmpint (g_get_monotonic_time () - start, >=, fixture->admission.patience_us);
  g_assert_cmpint (fixture->admission.admitted, ==, GCV_VIDEOS_AT_ONCE + 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/admission/order", Fixture, NULL, fill, test_order, empty);
  g_test_add ("/admission/stall", Fixture, NULL, fill, test_stall, empty);
  return g_test_run ();
}
