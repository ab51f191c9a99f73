/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA side of a stream. */
#pragma once

#include "cuda/core/device-cuda.h"
#include "cuda/core/recording.h"
#include "cuda/core/stream.h"

G_BEGIN_DECLS

/* What gcv_launch() in launch.cuh adds to. */
GcvRecording *gcv_stream_get_recording (GcvStream *stream);

/* For another library's work, which goes on the handle at once. Submit what should precede it. */
cudaStream_t gcv_stream_get_handle (GcvStream *stream);

/* What @stream submits from now on waits, on the GPU, for what @handle holds now. */
gboolean gcv_stream_follow_handle (GcvStream *stream, cudaStream_t handle, GError **error);

G_END_DECLS
