/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels that an algorithm analyses: those in any of a frame's boxes that a picture keeps. */
#pragma once

#include "cuda/core/stream.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* The right and bottom edges lie just outside it. */
typedef struct
{
  gint left, top, right, bottom;
} GcvMaskBox;

typedef struct
{
  /* GRAY8 in the device's memory: 0 where a pixel is excluded, and else 255. */
  GcvFrame frame;
  /* How many pixels are included, and how many the last update took in and left out. */
  gint area, gained, lost;
} GcvMask;

typedef struct
{
  gint width, height;
  /* A picture is stretched over it, and the nearest pixel decides. With this, the centres of their
   * corner pixels coincide, and without it their edges. */
  gboolean aligns_corners;
  /* A picture's 4-connected pieces of fewer pixels are then excluded. */
  gint min_piece;
} GcvMaskParams;

/* It includes nothing until it is updated. @stream must outlive it. */
GcvMask *gcv_mask_new (GcvStream *stream, const GcvMaskParams *params, GError **error);
void gcv_mask_free (GcvMask *mask);

/* For the next update. @picture, which may be NULL, is GRAY8 of 0 or 255 in host memory, and is
 * copied. */
void gcv_mask_set_picture (GcvMask *mask, const GcvFrame *picture);

/* The @boxes lie within the mask, are not empty, and may overlap. The stream has been waited for
 * since the last update, and its later work sees this one. */
gboolean gcv_mask_update (GcvMask *mask, const GcvMaskBox *boxes, gint count, GError **error);

/* What a kernel needs of one. Without data, there is no mask. */
typedef struct
{
  const guint8 *data;
  gint stride;
} GcvMaskView;

/* @mask may be NULL. */
GcvMaskView gcv_mask_get_view (const GcvMask *mask);

/* Only for a view with data. */
GCV_INLINE gboolean
gcv_mask_excludes (const GcvMaskView *mask, gint x, gint y)
{
  return mask->data[y * mask->stride + x] == 0;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvMask, gcv_mask_free)

G_END_DECLS
