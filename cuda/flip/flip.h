/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FLIP (Andersson et al., 2020) and HDR-FLIP (2021): how visible the difference between two
 * pictures is, from 0 to 1 for each pixel. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/flip/params.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

typedef struct
{
  gdouble mean, min, max;
  /* The errors below which lie a quarter, half and three quarters of the sum of all errors. */
  gdouble weighted_quartiles[3];
  /* The highest mean in a window about half a degree wide, and that window's centre in the map. */
  gdouble local_mean, local_x, local_y;
  /* Those that HDR-FLIP used. The count is 0 for LDR-FLIP. */
  GcvFlipExposures exposures;
  /* f32 [height, width] */
  GcvArray *map;
  /* u32 [GCV_FLIP_HISTOGRAM_BINS] */
  GcvArray *histogram;
} GcvFlipResult;

typedef struct _GcvFlip GcvFlip;

/* @distance and @display_width are in the same unit. */
gdouble gcv_flip_ppd_from_display (gdouble distance, gdouble display_width, gint display_pixels);

/* For references of this size. Starts with the default parameters. @stream must outlive it. */
GcvFlip *gcv_flip_new (GcvStream *stream, gint width, gint height, GError **error);
void gcv_flip_free (GcvFlip *flip);
gboolean gcv_flip_set_params (GcvFlip *flip, const GcvFlipParams *params, GError **error);
/* Leaves out the pixels where the GRAY8 @mask, stretched over the picture, is 0. Its pixels must
 * last until another is set. May be NULL. */
void gcv_flip_set_mask (GcvFlip *flip, const GcvFrame *mask);

/* Says that the next test picture will be the reference after that, under @serial, so that the work
 * on it is kept. */
void gcv_flip_name_test (GcvFlip *flip, guint64 serial);

/* HDR-FLIP if either frame is PQ, HLG or linear, else LDR-FLIP. A @test of another size but the
 * same shape is scaled to the reference. If @reference_serial is not 0 and the same
 * as in the last call, the reference must be the same picture, and the work on it is kept.
 * On success, free @result with gcv_flip_result_clear(). */
gboolean gcv_flip_submit (GcvFlip *flip, const GcvFrame *reference, guint64 reference_serial,
    const GcvFrame *test, GcvFlipResult *result, GError **error);
/* Fills in the numbers. */
gboolean gcv_flip_collect (GcvFlip *flip, GcvFlipResult *result, GError **error);

static inline gboolean
gcv_flip_compare (GcvFlip *flip, const GcvFrame *reference, guint64 reference_serial,
    const GcvFrame *test, GcvFlipResult *result, GError **error)
{
  return gcv_flip_submit (flip, reference, reference_serial, test, result, error) &&
      gcv_flip_collect (flip, result, error);
}

/* HDR-FLIP of linear light with BT.709 primaries. A picture is three planes (red, green, blue)
 * without padding, in device memory. Negative values and NaN count as 0. */
gboolean gcv_flip_compare_linear (GcvFlip *flip, const gfloat *reference, const gfloat *test,
    GcvFlipResult *result, GError **error);
void gcv_flip_result_clear (GcvFlipResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvFlip, gcv_flip_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvFlipResult, gcv_flip_result_clear)

G_END_DECLS
