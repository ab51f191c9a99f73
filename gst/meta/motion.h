/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries a frame's motion across queues, from one chain of our elements to the next.
 *
 * It holds only while the pixels stay as they are. So the meta shares the buffer's memory, which
 * makes anyone who writes to that take a copy, and it is never copied to another buffer. */
#pragma once

#include "cuda/motion/motion.h"

#include <gst/gst.h>

G_BEGIN_DECLS

/* @buffer is writable. */
void gst_cuda_vision_buffer_add_motion (GstBuffer *buffer, const GcvMotion *motion);
/* Removes the meta from @buffer, which is writable.
 *
 * Returns: (transfer full) (nullable): its motion, if the pixels are still the same */
GcvMotion *gst_cuda_vision_buffer_take_motion (GstBuffer *buffer);

G_END_DECLS
