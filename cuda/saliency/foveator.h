/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small blurred copy of the frame, which is transparent where people look. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/frame.h"
#include "cuda/image/plane.h"

G_BEGIN_DECLS

typedef struct _GcvFoveator GcvFoveator;

/* @blur is the size of the picture's pixels, as a share of the frame's longer side. */
GcvFoveator *gcv_foveator_new (GcvStream *stream, gint width, gint height, gdouble blur,
    gboolean map_is_probability, GError **error);
void gcv_foveator_free (GcvFoveator *foveator);

/* Records the reading of @frame. */
void gcv_foveator_preprocess (GcvFoveator *foveator, const GcvFrame *frame);
/* Records the making of the picture, u8 [h, 4 w], with @radius as in GcvSaliencyParams. */
GcvArray *gcv_foveator_paint (
    GcvFoveator *foveator, const GcvPlane *map, gdouble radius, GError **error);

G_END_DECLS
