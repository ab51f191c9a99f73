/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a back end fills in to be a stream. */
#pragma once

#include "cuda/core/stream.h"

G_BEGIN_DECLS

typedef struct
{
  gboolean (*submit) (GcvStream *stream, GError **error);
  gboolean (*follow) (GcvStream *stream, GcvStream *other, GError **error);
  gboolean (*synchronize) (GcvStream *stream, GError **error);
  gboolean (*poll) (GcvStream *stream);
  void (*reset) (GcvStream *stream);
  void (*fork) (GcvStream *stream, gint branch);
  void (*resume) (GcvStream *stream, gint branch);
  void (*join) (GcvStream *stream, gint branch);
  void (*set_urgency) (GcvStream *stream, GcvUrgency urgency);
  void (*finalize) (GcvStream *stream);
} GcvStreamClass;

struct _GcvStream
{
  /* NULL on the CPU, where work is done when it is asked for. */
  const GcvStreamClass *klass;
  GcvDevice *device;
  /* It has submitted work that nobody has undertaken to wait for. */
  gboolean busy;
};

/* Fills in all but the device. */
GcvStream *gcv_stream_new_cuda (GcvDevice *device, GError **error);

G_END_DECLS
