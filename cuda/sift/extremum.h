/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an extremum of one difference layer to a candidate, on either back end. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/sift/fast-scale.h"
#include "cuda/sift/work.h"

#define GCV_SIFT_MAX_FITS 5
/* The side of the square that the last layer's filter reads for a cube. */
#define GCV_SIFT_LAST_LAYER_SPAN (2 * GCV_SIFT_MAX_RADIUS + 3)

typedef struct
{
  gint octave, layer, x, y;
} GcvSiftSite;

/* The differences around a site, by layer, row and column. */
typedef struct
{
  gfloat at[3][3][3];
} GcvSiftCube;

/* A quadratic through a cube. Each array is by x, y and layer. */
typedef struct
{
  gfloat value;
  gfloat slope[3];
  gfloat xx, yy, ss, xy;
  gfloat offset[3];
} GcvSiftFit;

/* The opencv profile refines only differences of a greater magnitude. The lower bound keeps
 * rounding errors out. */
static inline gfloat
gcv_sift_least_difference (const GcvSiftParams *params)
{
  return MAX (floorf (0.5f * (params->contrast_threshold * (255.0f / 3))), 1e-3f);
}

GCV_INLINE gboolean
gcv_sift_is_inside (const GcvSiftPlane *plane, gint x, gint y)
{
  return x >= GCV_SIFT_BORDER && x < plane->width - GCV_SIFT_BORDER && y >= GCV_SIFT_BORDER &&
      y < plane->height - GCV_SIFT_BORDER;
}

/* Whether the centre beats its neighbours: all 26 neighbours in the opencv profile, and in the fast
 * one the 8 of its layer and the 2 of its pixel. There, of two equals, the first counts as the
 * greater.
 */
GCV_INLINE gboolean
gcv_sift_is_extremum (GcvSiftProfile profile, const GcvSiftCube *cube)
{
  const gfloat sign = cube->at[1][1][1] > 0 ? 1.0f : -1.0f;
  const gfloat centre = fabsf (cube->at[1][1][1]);
  gboolean wins = TRUE;

  GCV_UNROLL
  for (gint i = 0; i < 27; i++) {
    const gfloat rival = sign * cube->at[i / 9][i / 3 % 3][i % 3];

    if (profile == GCV_SIFT_PROFILE_OPENCV)
      wins &= centre >= rival;
    else if (i / 9 == 1 || i % 9 == 4)
      wins &= i != 13 && (i < 13) == (sign > 0) ? centre > rival : centre >= rival;
  }
  return wins;
}

/* All but the offsets. */
GCV_INLINE GcvSiftFit
gcv_sift_differentiate (const GcvSiftCube *cube)
{
  const gfloat (*plane)[3] = cube->at[1];
  const gfloat value = plane[1][1], below = cube->at[0][1][1], above = cube->at[2][1][1];
  const GcvSiftFit fit = { value,
    { 0.5f * (plane[1][2] - plane[1][0]), 0.5f * (plane[2][1] - plane[0][1]),
        0.5f * (above - below) },
    plane[1][2] + plane[1][0] - 2 * value, plane[2][1] + plane[0][1] - 2 * value,
    above + below - 2 * value, 0.25f * ((plane[2][2] + plane[0][0]) - (plane[2][0] + plane[0][2])),
    { 0, 0, 0 } };

  return fit;
}

/* Solves for position and scale together, by Cramer's rule. */
GCV_INLINE GcvSiftFit
gcv_sift_fit_jointly (const GcvSiftCube *cube)
{
  const gfloat (*below)[3] = cube->at[0], (*above)[3] = cube->at[2];
  GcvSiftFit f = gcv_sift_differentiate (cube);
  const gfloat xs = 0.25f * ((above[1][2] - above[1][0]) - (below[1][2] - below[1][0]));
  const gfloat ys = 0.25f * ((above[2][1] - above[0][1]) - (below[2][1] - below[0][1]));
  const gfloat a = f.yy * f.ss - ys * ys, b = xs * ys - f.xy * f.ss, c = f.xy * ys - f.yy * xs;
  const gfloat d = f.xx * f.ss - xs * xs, e = f.xy * xs - f.xx * ys, g = f.xx * f.yy - f.xy * f.xy;
  const gfloat determinant = f.xx * a + f.xy * b + xs * c;
  const gfloat scale = determinant == 0 ? 0 : -1 / determinant;

  f.offset[0] = scale * (a * f.slope[0] + b * f.slope[1] + c * f.slope[2]);
  f.offset[1] = scale * (b * f.slope[0] + d * f.slope[1] + e * f.slope[2]);
  f.offset[2] = scale * (c * f.slope[0] + e * f.slope[1] + g * f.slope[2]);
  return f;
}

GCV_INLINE gboolean
gcv_sift_is_within (const GcvSiftFit *fit, gfloat limit)
{
  return fabsf (fit->offset[0]) < limit && fabsf (fit->offset[1]) < limit &&
      fabsf (fit->offset[2]) < limit;
}

GCV_INLINE gboolean
gcv_sift_has_settled (const GcvSiftFit *fit)
{
  return gcv_sift_is_within (fit, 0.5f);
}

/* The fast profile: position and scale apart, in one step. */
GCV_INLINE gboolean
gcv_sift_refine_in_place (const GcvSiftCube *cube, GcvSiftFit *fit)
{
  *fit = gcv_sift_differentiate (cube);

  const gfloat determinant = fit->xx * fit->yy - fit->xy * fit->xy;
  if (determinant <= 0 || fit->ss == 0)
    return FALSE;

  const gfloat scale = 1 / determinant;
  fit->offset[0] = scale * (fit->xy * fit->slope[1] - fit->yy * fit->slope[0]);
  fit->offset[1] = scale * (fit->xy * fit->slope[0] - fit->xx * fit->slope[1]);
  /* Short of a half, so that the size leads back to this octave. */
  fit->offset[2] = gcv_clampf (-fit->slope[2] / fit->ss, -0.499f, 0.499f);
  return gcv_sift_is_within (fit, 1);
}

/* Whether the top of the site's cube needs the layer that is not stored. */
GCV_INLINE gboolean
gcv_sift_needs_last_layer (const GcvSiftSite *site)
{
  return site->layer == GCV_SIFT_OPENCV_LAYERS;
}

/* A top that needs the last layer is left at 0, which beats no extremum. */
GCV_INLINE void
gcv_sift_read_cube (const GcvSiftOctave *octave, const GcvSiftSite *site, GcvSiftCube *cube)
{
  const GcvSiftPlane lowest = gcv_sift_octave_layer (octave, site->layer - 1);
  const gssize step = octave->layer_step, top_step = gcv_sift_needs_last_layer (site) ? 0 : step;

  GCV_UNROLL
  for (gint i = 0; i < 9; i++) {
    const gfloat *at = gcv_sift_plane_row (&lowest, site->y - 1 + i / 3) + site->x - 1 + i % 3;

    cube->at[0][i / 3][i % 3] = at[step] - at[0];
    cube->at[1][i / 3][i % 3] = at[2 * step] - at[step];
    cube->at[2][i / 3][i % 3] = at[2 * step + top_step] - at[2 * step];
  }
}

/* One step of the opencv profile's refinement, which moves @site until the peak of a fit is on it.
 * @fits counts @fit. Returns FALSE if the peak has been reached, or is out of reach. */
GCV_INLINE gboolean
gcv_sift_move (const GcvSiftOctave *octave, const GcvSiftFit *fit, gint fits, GcvSiftSite *site)
{
  if (gcv_sift_has_settled (fit) || fits == GCV_SIFT_MAX_FITS ||
      !gcv_sift_is_within (fit, 2 * GCV_MAX_FRAME_SIDE))
    return FALSE;

  site->x += (gint) rintf (fit->offset[0]);
  site->y += (gint) rintf (fit->offset[1]);
  site->layer += (gint) rintf (fit->offset[2]);
  return site->layer >= 1 && site->layer <= GCV_SIFT_OPENCV_LAYERS &&
      gcv_sift_is_inside (&octave->base, site->x, site->y);
}

GCV_INLINE gboolean
gcv_sift_is_edge (const GcvSiftFit *fit, gfloat ratio)
{
  const gfloat trace = fit->xx + fit->yy, determinant = fit->xx * fit->yy - fit->xy * fit->xy;

  return determinant <= 0 || trace * trace * ratio >= (ratio + 1) * (ratio + 1) * determinant;
}

/* 1 for a round blob, and a third at the usual edge threshold. A long one slides along itself from
 * one view to the next. */
GCV_INLINE gfloat
gcv_sift_roundness (const GcvSiftFit *fit)
{
  const gfloat trace = fit->xx + fit->yy;

  return 4 * (fit->xx * fit->yy - fit->xy * fit->xy) / (trace * trace);
}

GCV_INLINE GcvSiftKeypoint
gcv_sift_make_point (GcvSiftProfile profile, const GcvSiftSite *site, const GcvSiftFit *fit)
{
  const gfloat pixel_size = gcv_sift_pixel_size (profile, site->octave);
  const gfloat level = ((gfloat) site->layer + fit->offset[2]) / (gfloat) gcv_sift_layers (profile);
  const gfloat sigma =
      pixel_size * gcv_sift_base_sigma (profile) * gcv_sift_exp (level * (gfloat) G_LN2);
  const gfloat rise = fit->slope[0] * fit->offset[0] + fit->slope[1] * fit->offset[1] +
      fit->slope[2] * fit->offset[2];
  const gfloat gain = profile == GCV_SIFT_PROFILE_OPENCV
      ? 1
      : gcv_sift_fast_gain (sigma) * gcv_sift_roundness (fit);
  const GcvSiftKeypoint point = { fmaf ((gfloat) site->x + fit->offset[0], pixel_size,
                                      gcv_sift_origin (profile)),
    fmaf ((gfloat) site->y + fit->offset[1], pixel_size, gcv_sift_origin (profile)), 2 * sigma, 0,
    fabsf (fmaf (0.5f, rise, fit->value)) * gain * (1.0f / 255), 0 };

  return point;
}

GCV_INLINE gint
gcv_sift_mask_column (const GcvSiftMask *mask, const GcvSiftKeypoint *point)
{
  return gcv_clamp ((gint) fmaf (point->x, mask->scale_x, 0.5f), 0, mask->picture.width - 1);
}

GCV_INLINE gint
gcv_sift_mask_row (const GcvSiftMask *mask, const GcvSiftKeypoint *point)
{
  return gcv_clamp ((gint) fmaf (point->y, mask->scale_y, 0.5f), 0, mask->picture.height - 1);
}

/* Also sets the point's depth. */
GCV_INLINE gboolean
gcv_sift_passes_masks (const GcvSiftSearch *search, GcvSiftKeypoint *point)
{
  const GcvSiftMask *mask = &search->mask, *depth = &search->depth;
  const GcvSiftParams *params = &search->params;

  if (mask->picture.width &&
      gcv_frame_grey (&mask->picture, gcv_sift_mask_column (mask, point),
          gcv_sift_mask_row (mask, point)) < 0.5f)
    return FALSE;
  if (!depth->picture.width)
    return TRUE;

  const guint sample = gcv_frame_sample (
      &depth->picture, 0, gcv_sift_mask_column (depth, point), gcv_sift_mask_row (depth, point));
  point->depth = (gfloat) (sample * params->depth_scale);
  return sample > 0 && point->depth >= params->min_depth &&
      (params->max_depth == 0 || point->depth <= params->max_depth);
}

/* TRUE for the first caller. All who ask for one site have the same candidate. */
GCV_INLINE gboolean
gcv_sift_claim (guint32 *claimed, guint32 site)
{
  const guint32 bit = 1u << site % 32;

#ifdef __CUDA_ARCH__
  return !(atomicOr (&claimed[site / 32], bit) & bit);
#else
  return !(__atomic_fetch_or (&claimed[site / 32], bit, __ATOMIC_RELAXED) & bit);
#endif
}

GCV_INLINE guint32
gcv_sift_number_site (const GcvSiftOctave *octave, const GcvSiftSite *site)
{
  const GcvSiftPlane *base = &octave->base;

  return octave->first_site +
      (guint32) (((site->layer - 1) * base->height + site->y) * base->width + site->x);
}

/* Whether @site, with its final @fit, gives a @candidate. Pass @profile as a constant. */
GCV_INLINE gboolean
gcv_sift_accept (GcvSiftProfile profile, const GcvSiftPyramid *pyramid, const GcvSiftSearch *search,
    GcvSiftSite site, const GcvSiftFit *fit, GcvSiftCandidate *candidate)
{
  if (gcv_sift_is_edge (fit, search->params.edge_threshold))
    return FALSE;

  const guint32 number = gcv_sift_number_site (&pyramid->octaves[site.octave], &site);
  candidate->point = gcv_sift_make_point (profile, &site, fit);
  candidate->key = (guint64) gcv_float_bits (candidate->point.response) << 32 | ~number;
  return candidate->point.response * 3 >= search->params.contrast_threshold &&
      candidate->key >= search->least_key && gcv_sift_passes_masks (search, &candidate->point) &&
      (profile == GCV_SIFT_PROFILE_FAST || gcv_sift_claim (search->claimed, number));
}

/* Whether @site, with @cube around it, gives a @candidate in the fast profile. */
GCV_INLINE gboolean
gcv_sift_fast_examine (const GcvSiftPyramid *pyramid, const GcvSiftSearch *search, GcvSiftSite site,
    const GcvSiftCube *cube, GcvSiftCandidate *candidate)
{
  GcvSiftFit fit;

  return gcv_sift_is_extremum (GCV_SIFT_PROFILE_FAST, cube) &&
      gcv_sift_refine_in_place (cube, &fit) &&
      gcv_sift_accept (GCV_SIFT_PROFILE_FAST, pyramid, search, site, &fit, candidate);
}
