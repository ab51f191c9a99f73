/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common.h"
#include "gst/elements/elements.h"

#include <glib/gi18n-lib.h>

/* Every element is registered on every machine, because the registry caches what it finds. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

  gst_cuda_vision_debug_init ();
#ifdef ENABLE_NLS
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
#endif

  ok &= GST_ELEMENT_REGISTER (cudaflip, plugin);
  ok &= GST_ELEMENT_REGISTER (cudamatch, plugin);
  ok &= GST_ELEMENT_REGISTER (cudareframe, plugin);
  ok &= GST_ELEMENT_REGISTER (cudasaliency, plugin);
  ok &= GST_ELEMENT_REGISTER (cudasift, plugin);
  ok &= GST_ELEMENT_REGISTER (cudastabilize, plugin);
  ok &= GST_ELEMENT_REGISTER (cudasuperpixel, plugin);
  ok &= GST_ELEMENT_REGISTER (cudavisionoverlay, plugin);
  ok &= GST_ELEMENT_REGISTER (cudavisionwriter, plugin);
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cudavision,
    "Superpixels, SIFT, matching, FLIP and saliency on CUDA", plugin_init, PACKAGE_VERSION, "LGPL",
    PACKAGE_NAME, GST_PACKAGE_ORIGIN)
