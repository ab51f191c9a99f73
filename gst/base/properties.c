/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/properties.h"

#include "cuda/flip/aligner.h"
#include "gst/base/settings.h"

#include <glib/gi18n-lib.h>

#define DEFAULT_TIMEOUT (100 * GST_MSECOND)
#define LONGEST_TIME (3600 * GST_SECOND * 24)

GST_CUDA_VISION_DEFINE_ENUM (GstCudaVisionDraw, gst_cuda_vision_draw,
    { GST_CUDA_VISION_DRAW_AUTO, "By the last cudavision element in the chain", "auto" },
    { GST_CUDA_VISION_DRAW_NOW, "At once, so that later elements analyse the drawn picture",
        "now" },
    { GST_CUDA_VISION_DRAW_LATER, "By a cudavisionoverlay downstream", "later" })

#define PAIRINGS \
  { GST_CUDA_VISION_PAIRING_TIME, "The frame nearest in running time", "time" }, \
  { \
    GST_CUDA_VISION_PAIRING_ORDER, "First with first, second with second", "order" \
  }

GST_CUDA_VISION_DEFINE_ENUM (GstCudaVisionPairing, gst_cuda_vision_pairing, PAIRINGS)
GST_CUDA_VISION_DEFINE_ENUM (GstCudaVisionPicturePairing, gst_cuda_vision_picture_pairing, PAIRINGS,
    { GST_CUDA_VISION_PAIRING_CONTENT, "The frame with the same picture", "content" })

GST_CUDA_VISION_DEFINE_ENUM (GstCudaVisionAgainst, gst_cuda_vision_against,
    { GST_CUDA_VISION_PAIR_FROM_PREVIOUS, "The frame before", "previous" },
    { GST_CUDA_VISION_PAIR_FROM_FIRST, "The first frame", "first" })

void
gst_cuda_vision_properties_install_common (GArray *table, GObjectClass *klass,
    const gchar *algorithm, GType overlay_flags, guint default_overlay)
{
  const GParamFlags until_started = G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY;
  const GstCudaVisionSetting common[] = {
    { g_param_spec_enum ("backend", "Back end",
          "Where to compute. auto warns once if it falls back to the CPU; cuda fails instead",
          GST_TYPE_CUDA_VISION_BACKEND, GST_CUDA_VISION_BACKEND_AUTO, until_started),
        offsetof (GstCudaVisionProperties, backend) },
    { g_param_spec_enum ("active-backend", "Active back end",
          "The back end in use, or auto before the first start", GST_TYPE_CUDA_VISION_BACKEND,
          GST_CUDA_VISION_BACKEND_AUTO, G_PARAM_READABLE),
        offsetof (GstCudaVisionProperties, active_backend) },
    { g_param_spec_int ("cuda-device-id", "CUDA device id",
          "The GPU to use (-1: the pipeline's, else the first). Setting one implies backend=cuda",
          -1, G_MAXINT, -1, until_started),
        offsetof (GstCudaVisionProperties, device_id) },
    { g_param_spec_flags ("overlay", "Overlay", "What to draw", overlay_flags, default_overlay, 0),
        offsetof (GstCudaVisionProperties, overlay) },
    { g_param_spec_enum ("draw", "Draw", "When the overlay is drawn",
          gst_cuda_vision_draw_get_type (), GST_CUDA_VISION_DRAW_AUTO, 0),
        offsetof (GstCudaVisionProperties, draw) },
    { g_param_spec_string ("result-name", "Result name",
          "The result's key on the buffer and in saved files", algorithm, 0),
        offsetof (GstCudaVisionProperties, result_name) },
    { g_param_spec_boolean ("post-messages", "Post messages",
          "Post an element message with the scalars of each frame", FALSE, 0),
        offsetof (GstCudaVisionProperties, post_messages) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (common); i++)
    gst_cuda_vision_settings_install (table, klass, common[i].offset, common[i].pspec);
}

void
gst_cuda_vision_properties_install_pairing (GArray *table, GObjectClass *klass, gboolean by_content)
{
  gst_cuda_vision_settings_install (table, klass,
      offsetof (GstCudaVisionProperties, pairing.pairing),
      g_param_spec_enum ("pairing", "Pairing",
          "How frames of the second stream are paired with the main one's",
          by_content ? gst_cuda_vision_picture_pairing_get_type ()
                     : gst_cuda_vision_pairing_get_type (),
          GST_CUDA_VISION_PAIRING_TIME, 0));
  gst_cuda_vision_settings_install (table, klass,
      offsetof (GstCudaVisionProperties, pairing.tolerance),
      g_param_spec_uint64 ("pairing-tolerance", "Pairing tolerance",
          "How far apart in running time a pair may be, in nanoseconds (0: half a frame)", 0,
          LONGEST_TIME, 0, 0));
  gst_cuda_vision_settings_install (table, klass,
      offsetof (GstCudaVisionProperties, pairing.offset),
      g_param_spec_int64 ("pairing-offset", "Pairing offset",
          "Added to the second stream's running time, in nanoseconds", -LONGEST_TIME, LONGEST_TIME,
          0, 0));
  gst_cuda_vision_settings_install (table, klass,
      offsetof (GstCudaVisionProperties, pairing.timeout),
      g_param_spec_uint64 ("pairing-timeout", "Pairing timeout",
          "How long a live pipeline waits for a late second stream, in nanoseconds; it adds to the "
          "latency",
          0, LONGEST_TIME, DEFAULT_TIMEOUT, 0));
  if (!by_content)
    return;
  gst_cuda_vision_settings_install (table, klass,
      offsetof (GstCudaVisionProperties, pairing.window),
      g_param_spec_int ("pairing-window", "Pairing window",
          "How many reference frames pairing by content searches, at least 16 (0: 300, or as many "
          "as fit in 512 MiB)",
          0, GCV_ALIGNER_MAX_WINDOW, 0, G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY));
}

void
gst_cuda_vision_properties_install_reference (GArray *table, GObjectClass *klass)
{
  gst_cuda_vision_settings_install (table, klass,
      offsetof (GstCudaVisionProperties, reference.location),
      g_param_spec_string ("reference-location", "Reference location",
          "An image file to compare with, unless the reference pad is in use", NULL, 0));
  gst_cuda_vision_settings_install (table, klass,
      offsetof (GstCudaVisionProperties, reference.against),
      g_param_spec_enum ("against", "Against",
          "The frame to compare with when there is no reference pad or file",
          gst_cuda_vision_against_get_type (), GST_CUDA_VISION_PAIR_FROM_PREVIOUS, 0));
}

void
gst_cuda_vision_properties_install_mask (GArray *table, GObjectClass *klass)
{
  gst_cuda_vision_settings_install (table, klass, offsetof (GstCudaVisionProperties, mask.location),
      g_param_spec_string ("mask-location", "Mask location",
          "An image file, stretched over the frame. What is black or transparent in it is left out",
          NULL, 0));
  gst_cuda_vision_settings_install (table, klass, offsetof (GstCudaVisionProperties, mask.roi_type),
      g_param_spec_string ("roi-type", "ROI type",
          "Analyse only within each frame's regions of interest or detections of this type, such "
          "as \"face\" or \"saliency\"",
          NULL, 0));
}

/* The result-name becomes a key in JSON and a part of file names. */
static gboolean
check_name (const GstCudaVisionProperties *properties, GError **error)
{
  const gchar *name = properties->result_name;
  static const gchar *const reserved[] = { "", "version", "frame", "pts", "width", "height", NULL };

  if (name && g_utf8_validate (name, -1, NULL) && !strchr (name, '/') &&
      !g_strv_contains (reserved, name))
    return TRUE;

  g_autofree gchar *shown = g_utf8_make_valid (name ? name : "", -1);
  gcv_refuse (error,
      _ ("\"%s\" cannot be a result-name: it must not be empty, hold a slash, or be one of "
         "version, "
         "frame, pts, width and height."),
      shown);
  return FALSE;
}

gboolean
gst_cuda_vision_properties_check (const GstCudaVisionProperties *properties, GError **error)
{
  /* An unset shell variable would otherwise have a video compared with itself. */
  if (properties->reference.location && !*properties->reference.location)
    return gcv_refuse (
        error, _ ("reference-location is empty. Name an image file, or leave it unset."));
  return check_name (properties, error);
}
