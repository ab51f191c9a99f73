/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a model on pictures of one size: on the CPU in single precision, on CUDA through cuDNN in
 * half. */
#pragma once

#include "cuda/nn/work.h"

G_BEGIN_DECLS

/* @picture is [3][height][width] of 0 to 255, which the first layer sees as -1 to 1. Its sides are
 * multiples of the model's stride. Working memory is from @arena, which the caller checks. On CUDA
 * it fails with GCV_ERROR_UNAVAILABLE without cuDNN. */
GcvNetwork *gcv_network_new (GcvStream *stream, GcvArena *arena, const GcvNnModel *model,
    const gfloat *picture, gint width, gint height, GError **error);
void gcv_network_free (GcvNetwork *network);

/* What @layer writes, and the next one reads. It may be changed in between. */
GcvFeatures gcv_network_get_output (const GcvNetwork *network, gint layer);
/* Submits what the stream has recorded, and then the layers from @begin to before @end. */
gboolean gcv_network_run (GcvNetwork *network, gint begin, gint end, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvNetwork, gcv_network_free)

G_END_DECLS
