/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Admission control: of many videos on one device, a few work at a time, and the others wait in the
 * order of their arrival.
 *
 * More do not raise a GPU's throughput. They fill the driver's queues, where threads spin, some
 * wait far longer than others, and the decoders' short jobs are held up. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

/* So many videos at a time keep the largest GPU busy. */
#define GCV_VIDEOS_AT_ONCE 12

typedef struct
{
  gint64 patience_us;
  GMutex lock;
  gint admitted;
  GQueue waiting;
  guint64 departures;
} GcvAdmission;

void gcv_admission_init (GcvAdmission *self);
void gcv_admission_clear (GcvAdmission *self);

/* Returns when it is the caller's turn, or when nobody has left for @patience_us: those inside may
 * be waiting for the application, and that for the caller. */
void gcv_admission_enter (GcvAdmission *self);
void gcv_admission_leave (GcvAdmission *self);
/* Those inside, and those who wait. */
gint gcv_admission_count (GcvAdmission *self);

G_END_DECLS
