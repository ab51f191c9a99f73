/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

GST_ELEMENT_REGISTER_DECLARE (cudaflip);
GST_ELEMENT_REGISTER_DECLARE (cudamatch);
GST_ELEMENT_REGISTER_DECLARE (cudareframe);
GST_ELEMENT_REGISTER_DECLARE (cudasaliency);
GST_ELEMENT_REGISTER_DECLARE (cudasift);
GST_ELEMENT_REGISTER_DECLARE (cudastabilize);
GST_ELEMENT_REGISTER_DECLARE (cudasuperpixel);
GST_ELEMENT_REGISTER_DECLARE (cudavisionoverlay);
GST_ELEMENT_REGISTER_DECLARE (cudavisionwriter);

G_END_DECLS
