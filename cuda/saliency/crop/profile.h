/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that a crop window needs to know of a frame, along x and along y. Places are shares of the
 * frame's width and height, from 0 at one edge to 1 at the other. */
#pragma once

#include "cuda/image/matrix.h"
#include "cuda/saliency/attention/attention.h"

G_BEGIN_DECLS

#define GCV_PROFILE_BINS 96
/* So many pixels of each row and column are tested for black. */
#define GCV_LINE_SAMPLES 32

typedef struct
{
  gfloat begin, end;
} GcvExtent;

typedef struct
{
  /* How attention is shared among equal parts of the frame. All zeros if there is none. */
  gfloat attention[2][GCV_PROFILE_BINS];
  /* What lies between black bars. */
  GcvExtent picture[2];
  /* As in GcvAttentionMap. */
  gdouble interval;
} GcvProfile;

/* @profile is the last frame's, or all zeros. @lit has, for each column and then each row of the
 * frame, how many of its samples are not black. */
void gcv_profile_update (GcvProfile *profile, const GcvAttentionMap *map, const guint8 *lit);

/* The profile after @placement has taken the pixels of a frame of @from to those of one of @to. */
GcvProfile gcv_profile_transform (
    const GcvProfile *profile, GcvMatrix placement, const gint from[2], const gint to[2]);

G_END_DECLS
