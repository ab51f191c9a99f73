/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/admission.h"

#define PATIENCE_US (G_USEC_PER_SEC / 10)

/* Each has its own condition, so that one departure wakes one thread. */
typedef struct
{
  GCond called;
  gboolean admitted;
  GList link;
} Waiter;

void
gcv_admission_init (GcvAdmission *self)
{
  *self = (GcvAdmission){ .patience_us = PATIENCE_US };
  g_mutex_init (&self->lock);
}

void
gcv_admission_clear (GcvAdmission *self)
{
  g_mutex_clear (&self->lock);
}

static void
admit (GcvAdmission *self, Waiter *waiter)
{
  g_queue_unlink (&self->waiting, &waiter->link);
  self->admitted++;
  waiter->admitted = TRUE;
  g_cond_signal (&waiter->called);
}

static void
admit_next (GcvAdmission *self)
{
  if (self->admitted < GCV_VIDEOS_AT_ONCE && self->waiting.head)
    admit (self, self->waiting.head->data);
}

void
gcv_admission_enter (GcvAdmission *self)
{
  Waiter waiter = { .link.data = &waiter };

  g_cond_init (&waiter.called);
  g_mutex_lock (&self->lock);
  g_queue_push_tail_link (&self->waiting, &waiter.link);
  admit_next (self);
  while (!waiter.admitted) {
    const guint64 departures = self->departures;

    if (!g_cond_wait_until (
            &waiter.called, &self->lock, g_get_monotonic_time () + self->patience_us) &&
        !waiter.admitted && self->departures == departures)
      admit (self, &waiter);
  }
  g_mutex_unlock (&self->lock);
  g_cond_clear (&waiter.called);
}

void
gcv_admission_leave (GcvAdmission *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->admitted--;
  self->departures++;
  admit_next (self);
}

gint
gcv_admission_count (GcvAdmission *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->admitted + (gint) self->waiting.length;
}
