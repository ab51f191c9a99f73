/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/flip/hdr.h"

void
gcv_flip_curves_init (GcvFlipCurves *curves)
{
  for (GcvTransfer transfer = 0; transfer < GCV_TRANSFER_COUNT; transfer++)
    gcv_curve_init_decoding (curves->light[transfer], transfer);
}
