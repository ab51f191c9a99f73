/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/match/instances.h"
#include "cuda/match/stages.h"

#define CELL_GRAIN 16

void
gcv_match_gather_cpu (GcvStream *stream, const GcvInstanceSearch *search)
{
  gcv_instances_gather (search);
}

GCV_VECTORISED static void
verify_cells (gpointer search, gint begin, gint end, gint worker)
{
  GcvCellPixels pixels;

  for (gint index = begin; index < end; index++)
    gcv_instances_verify (search, index, &pixels);
}

void
gcv_match_verify_cpu (GcvStream *stream, const GcvInstanceSearch *search)
{
  gcv_parallel_for (GCV_MAX_CELLS, CELL_GRAIN, verify_cells, (gpointer) search);
}

void
gcv_match_accept_cpu (GcvStream *stream, const GcvInstanceSearch *search, gboolean last_round)
{
  gcv_instances_accept (search, last_round);
}
