/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudasaliency leaves for cudareframe. */
#pragma once

/* The field of a result that holds a GcvProfile, as GBytes. */
#define GST_CUDA_SALIENCY_PROFILE "profile"
