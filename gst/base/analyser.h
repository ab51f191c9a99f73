/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the algorithm elements. A subclass maps its properties to parameters, and its
 * algorithm's output to a result and an overlay. */
#pragma once

#include "gst/base/filter.h"
#include "gst/base/job.h"

G_BEGIN_DECLS

#define GST_TYPE_CUDA_VISION_ANALYSER (gst_cuda_vision_analyser_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstCudaVisionAnalyser, gst_cuda_vision_analyser, GST, CUDA_VISION_ANALYSER, GstCudaVisionFilter)

/* An error of a GStreamer domain is posted as it is, and a GCV_ERROR as a library error. On
 * GCV_ERROR_UNAVAILABLE, from submit(), backend=auto warns and does the frame again on the CPU. */
struct _GstCudaVisionAnalyserClass
{
  GstCudaVisionFilterClass parent_class;

  /* Streaming thread. Starts the frame's work, without waiting. The algorithm is made on first use,
   * for the job's stream and frame size. */
  gboolean (*submit) (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, GError **error);
  /* When that work is done, and the elements before have collected: fills in the result. */
  gboolean (*collect) (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, GError **error);
  /* Frees the algorithm and what it has submitted: the stream or the frame size is about to change,
   * a frame has failed, or the element is stopping. */
  void (*release) (GstCudaVisionAnalyser *self);
  /* Optional. Streaming thread, before end of stream is passed on. */
  gboolean (*end_of_stream) (GstCudaVisionAnalyser *self, GError **error);
  /* Optional. With the object lock held, after a user wrote a setting. It may change others, bar
   * strings, and they are notified. */
  void (*setting_written) (GstCudaVisionAnalyser *self, gpointer settings, GParamSpec *pspec);
  /* Set it to get frames in their own colour space. */
  gboolean reads_coded_frames;
  /* Set it if a new frame size, as among photographs, needs neither release() nor a restart. */
  gboolean spans_sizes;

  /*< private >*/
  const gchar *algorithm;
  gsize settings_size;
  GArray *settings;
  gboolean has_reference, keeps_pixels;
};

/* Call first in class_init. @algorithm names the result, and is the default `result-name`.
 * @overlay_flags is the type of the `overlay` property, with a value "none" of 0. @settings_size is
 * that of the struct in which the subclass's properties are stored. */
void gst_cuda_vision_analyser_class_set_algorithm (GstCudaVisionAnalyserClass *klass,
    const gchar *algorithm, GType overlay_flags, guint default_overlay, gsize settings_size);

/* Installs @pspec as a property that is stored at @offset in the settings, in its C type (a string
 * as a gchar *, an enum as a gint, a fraction as two), and starts at its default. Create it with
 * flags 0: it is made readable, writable while playing and, if a number, controllable. */
void gst_cuda_vision_analyser_class_add_setting (
    GstCudaVisionAnalyserClass *klass, gsize offset, GParamSpec *pspec);

/* Adds the request pad @name, and the properties by which its frames are paired. */
void gst_cuda_vision_analyser_class_add_second_input (
    GstCudaVisionAnalyserClass *klass, const gchar *name, const gchar *caps);
/* The paired frame is then from the `reference` pad if it is in use, else the file
 * `reference-location`, else the earlier frame that `against` names, with its pixels if
 * @keeps_pixels. A result gets `reference-pts` if one was found. */
void gst_cuda_vision_analyser_class_add_reference (
    GstCudaVisionAnalyserClass *klass, gboolean keeps_pixels);

/* Adds `mask-location` and `roi-type`: see gst_cuda_vision_job_get_mask(). */
void gst_cuda_vision_analyser_class_add_mask (GstCudaVisionAnalyserClass *klass);

/* Moves @job's result to its buffer, unless it is skipped. This follows every collect(). */
void gst_cuda_vision_analyser_publish (GstCudaVisionAnalyser *self, GstCudaVisionJob *job);

/* In end_of_stream(): see gst_cuda_vision_second_input_count_frames(). */
gint64 gst_cuda_vision_analyser_count_second_frames (GstCudaVisionAnalyser *self, guint64 epoch);

/* Posts @structure (transfer full) as an element message, with `result-name`. */
void gst_cuda_vision_analyser_post (GstCudaVisionAnalyser *self, GstStructure *structure);

G_END_DECLS
