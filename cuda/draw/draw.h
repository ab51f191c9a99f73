/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws layers on a frame. Pixels that no layer touches are neither read nor written. */
#pragma once

#include "cuda/draw/layer.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

typedef struct _GcvPainter GcvPainter;

/* @stream must outlive the painter. */
GcvPainter *gcv_painter_new (GcvStream *stream);
void gcv_painter_free (GcvPainter *painter);

/* Starts to draw on @frame, which is in the device's memory. The layers may be in any order, and
 * those that are complete on any device. @vetoes may be NULL. */
gboolean gcv_painter_submit (GcvPainter *painter, const GcvFrame *frame, const GcvLayer *layers,
    guint count, const GcvVetoes *vetoes, GError **error);
/* Returns when it is drawn. */
gboolean gcv_painter_collect (GcvPainter *painter, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvPainter, gcv_painter_free)

G_END_DECLS
