/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The working memory that the stages share, and what they are told. */
#pragma once

#include "cuda/image/mask.h"
#include "cuda/motion/fields.h"

/* Lets a kernel read a record with 16-byte loads. */
#define GCV_SP_ALIGNED __attribute__ ((aligned (16)))

/* The side of the tiles in which pixels are swept and components are found. */
#define GCV_SP_TILE 64
#define GCV_SP_TILE_PIXELS (GCV_SP_TILE * GCV_SP_TILE)
/* The pixels of a row whose runs one word describes. */
#define GCV_SP_SEGMENT 16
/* The label of what lies beyond the frame, or is excluded by a mask. */
#define GCV_SP_OUTSIDE (-1)
#define GCV_SP_NO_ID (-1)
/* In a colour: a sweep has changed the pixel's label in this frame. */
#define GCV_SP_DIRTY 0x40000000u

typedef struct
{
  gint x, y;
} GcvSpPoint;

/* Sums over a region's pixels, from which its model is estimated. */
enum
{
  GCV_SP_AREA,
  GCV_SP_X,
  GCV_SP_Y,
  GCV_SP_L,
  GCV_SP_A,
  GCV_SP_B,
  GCV_SP_XX,
  GCV_SP_XY,
  GCV_SP_YY,
  GCV_SP_MOMENTS,
};

typedef struct
{
  gint64 of[GCV_SP_MOMENTS];
} GcvSpMoments;

/* What the evidence needs to know of a region, or of half of one. */
typedef struct GCV_SP_ALIGNED
{
  gfloat area, x, y;
  /* The means, and the sums of squares about them. */
  gfloat colour[3], scatter[3];
} GcvSpPart;

/* Maps the square from -1 to 1 onto a region, by the Cholesky factor of its covariance. */
typedef struct
{
  gfloat x, y;
  gfloat xu, yu, yv;
} GcvSpEllipse;

typedef struct GCV_SP_ALIGNED
{
  /* A bit for each point that is in the region. */
  guint64 inside;
  GcvSpEllipse ellipse;
} GcvSpLattice;

/* A region's Gaussians. */
typedef struct GCV_SP_ALIGNED
{
  gfloat l, a, b;
  gfloat log_determinant;
  gfloat x, y;
  /* What another region must gain to take one of its pixels. */
  gfloat inertia;
  /* The inverse covariance of position, with the mixed term doubled. */
  gfloat xx, xy, yy;
} GcvSpModel;

/* A proposed split: the pixels whose position times (@x, @y) is above @limit leave. */
typedef struct
{
  gint16 x, y;
  gint limit;
} GcvSpCut;

typedef struct
{
  GcvSpCut cut;
  /* 0 if the region cannot split. */
  gfloat gain;
} GcvSpSplit;

/* What becomes of a region's pixels in the next round. */
typedef struct GCV_SP_ALIGNED
{
  GcvSpCut cut;
  /* The region they join, which may be their own. */
  gint region;
  guint32 colour;
} GcvSpAssignment;

typedef struct __attribute__ ((aligned (4)))
{
  gint16 x, y;
} GcvSpShift;

/* What a region takes from frame to frame. */
typedef struct GCV_SP_ALIGNED
{
  /* Negative until a new region is given one: see gcv_sp_child_of(). */
  gint64 id;
  GcvVector motion;
  /* A running mean of its colour. It is GCV_SP_DIRTY if the region has just been split. */
  guint32 colour;
  /* Its motion, rounded. */
  GcvSpShift shift;
  /* From 0 to 1, which says that the picture under it has only moved. */
  gfloat static_score;
  /* From 0 to 1, which says that it has lately moved against the scene. */
  gfloat foreground;
} GcvSpHistory;

typedef struct
{
  gint low, high;
  /* One more than the index of another edge with the same @low, or 0. */
  gint next;
} GcvSpEdge;

/* A tile's runs, numbered by rows, and its components. Pixels go by their index within the tile. */
typedef struct GCV_SP_ALIGNED
{
  /* The number of runs that start before it, above a bit for each pixel that starts one. */
  guint32 segments[GCV_SP_TILE_PIXELS / GCV_SP_SEGMENT];
  /* For each run, the first pixel of its component; beyond the frame, GCV_SP_TILE_PIXELS. */
  guint16 firsts[GCV_SP_TILE_PIXELS];
  /* Each is its area times GCV_SP_TILE_PIXELS, plus its first pixel. */
  guint32 components[GCV_SP_TILE_PIXELS];
  gint run_count, component_count;
} GcvSpTileRuns;

typedef struct
{
  gint count;
  /* How many more regions have become lighter than darker in this frame. */
  gint light_votes;
} GcvSpState;

typedef struct
{
  gint kept, blocks_done, new_ids;
} GcvSpNumbering;

/* For the host. */
typedef struct
{
  GcvSpState state;
  gint edge_count;
  gint64 next_id;
} GcvSpReport;

typedef struct
{
  gint width, height;
  /* Of every plane of the frame's size, in pixels. A multiple of 16. */
  gint stride;
  gint tile_columns, tile_rows;
  /* The most regions there can be. */
  gint capacity;
  guint edge_mask;

  const gfloat *linear_light;
  GcvSpState *state;
  GcvSpReport *report;

  /* For each pixel. @claims is all zeros between rounds. */
  guint32 *colours;
  gint *labels;
  guint32 *claims;
  guint32 *parents;
  /* Only CUDA needs them. */
  GcvSpTileRuns *tiles;

  GcvSpEdge *edges;

  /* For each region. @past is by the last frame's labels, and @present by the current ones. */
  GcvSpModel *models;
  GcvSpPart *wholes;
  GcvSpLattice *lattices;
  GcvSpSplit *splits;
  GcvSpAssignment *assignments;
  GcvSpHistory *past, *present;
  guint32 *split_keys;
  gint *edge_starts;

  /* The rest is one block, which is zeroed in the middle of every round. */
  guint8 *accumulators;
  gsize accumulator_size;
  GcvSpMoments *moments;
  /* Three for each region. */
  gint64 *rgb_sums;
  /* For each tag, its largest component. */
  guint64 *largest;
  GcvSpNumbering *numbering;
  /* For each region, the merge that it would like best. */
  guint64 *offers;
  guint64 *edge_set;
  gint *edge_heads, *degrees, *edge_count;

  /* Only with a mask, and apart from that block. The counts are for each row of pixels. */
  GcvMaskView mask;
  gint *island_counts;
} GcvSpWork;

/* What is used of the motion stage. */
typedef struct
{
  GcvGreyLevel previous, current;
  GcvFlow flow;
  const GcvCamera *camera;
} GcvSpMotion;

typedef struct
{
  /* Of a squared colour difference, and of a neighbour in another region. */
  gfloat colour, smoothness;
  /* Of the regions that are static. */
  gfloat inertia;
  gfloat prior_area;
  /* Regions keep to the colours that they remember. */
  gboolean moving;
} GcvSpWeights;

/* A few sweeps over each tile. The first row and column of a tile stay as they are, so that tiles
 * do not depend on one another. */
typedef struct
{
  /* Tiles start this many pixels before the frame, a multiple of 4. */
  gint offset;
  /* The pass starts only around the pixels that have changed in this frame, and on the first rows
   * and columns of the pass before, which lie this far into its own tiles. 0 starts everywhere. */
  gint seam;
  gint sweeps;
} GcvSpPass;

/* What splits and merges are to achieve. */
typedef struct
{
  gint count;
  /* 1 / 2b of the prior on colour variance, or 0 to leave colour out. */
  gfloat colour_scale;
  gfloat position_weight;
  /* A merge makes room for a split only if the split gains this many times what the merge loses. */
  gfloat hysteresis;
  /* What a merge loses besides evidence: an id. */
  gfloat merge_penalty;
  gboolean moving;
} GcvSpObjective;

/* What happens to pixels that no region claims, or is near to. */
typedef struct
{
  /* They fall into hexagons, of which those with @min_area pixels become regions. */
  gint columns, rows;
  gfloat cell_width, cell_height;
  gint min_area;
  /* Components past this many join a neighbour, and those of newly visible area are the first to.
   */
  gint max_regions;
} GcvSpSeedGrid;

typedef struct
{
  gfloat *regions;
  gint64 *ids;
  gint *neighbours;
  gint64 *parents;
  GcvVector *motion;
  /* For newly visible regions, unless all are new. */
  GcvFlow flow;
  gint64 next_id;
  /* No id is kept. */
  gboolean all_new;
} GcvSpOutput;

/* What stands for the id of a region that has split off @id. It is its own inverse, and keeps
 * GCV_SP_NO_ID. */
GCV_INLINE gint64
gcv_sp_child_of (gint64 id)
{
  return -2 - id;
}

GCV_INLINE gint
gcv_sp_index (const GcvSpWork *work, gint x, gint y)
{
  return y * work->stride + x;
}

GCV_INLINE gboolean
gcv_sp_is_inside (const GcvSpWork *work, gint x, gint y)
{
  return (guint) x < (guint) work->width && (guint) y < (guint) work->height;
}

GCV_INLINE gint
gcv_sp_label_at (const GcvSpWork *work, gint x, gint y)
{
  return gcv_sp_is_inside (work, x, y) ? work->labels[gcv_sp_index (work, x, y)] : GCV_SP_OUTSIDE;
}
