/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a frame as an sRGB display would show it: in BT.709's primaries, and with the highlights of
 * HDR rolled off. */
#pragma once

#include "cuda/core/array.h"
#include "cuda/image/frame.h"

G_BEGIN_DECLS

/* All zeros is a new one. Clear it before it serves another stream. */
typedef struct
{
  GcvArray *curves, *pixels;
  GcvTransfer transfer;
} GcvConverter;

/* Unless @frame is sRGB, records its conversion and replaces it. The new frame lasts until the next
 * call. @format is GCV_FORMAT_RGBA or GCV_FORMAT_ARGB64. */
gboolean gcv_converter_to_srgb (
    GcvConverter *converter, GcvStream *stream, GcvFrame *frame, GcvFormat format, GError **error);
/* The same for any frame, which is laid over a grey @background of 0..255. */
gboolean gcv_converter_flatten (GcvConverter *converter, GcvStream *stream, GcvFrame *frame,
    GcvFormat format, gfloat background, GError **error);
void gcv_converter_clear (GcvConverter *converter);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GcvConverter, gcv_converter_clear)

G_END_DECLS
