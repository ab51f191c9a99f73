/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands the application's CUDA context to a pipeline, and reads the label map on the GPU, where it
 * lies.
 *
 *   nvcc own-context.cu -DGST_USE_UNSTABLE_API -diag-suppress 1217 \
 *     --forward-unknown-to-host-compiler \
 *     $(pkg-config --cflags --libs cudavision-1.0 gstreamer-app-1.0 gstreamer-cuda-1.0)
 */

/* Early releases of CUDA 12 make this a macro, on which GLib trips. */
#undef __noinline__

#include <cudavision/cudavision.h>
#include <dlfcn.h>
#include <gst/app/app.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>
#include <stdlib.h>

#define THREADS 256

static __global__ void
count_border_pixels (const gint32 *labels, gint width, gint height, guint *count)
{
  const gint i = (gint) (blockIdx.x * THREADS + threadIdx.x);

  if (i < width * height && i % width > 0 && labels[i] != labels[i - 1])
    atomicAdd (count, 1);
}

static gboolean
inspect_frame (GstBuffer *buffer, guint *device_count)
{
  g_autoptr (CudaVisionResult) result = cudavision_result_new_from_buffer (buffer, "superpixel");
  gint width = 0, height = 0;
  guint count = 0;

  const gint32 *labels = (const gint32 *) cudavision_result_get_device_array (
      result, "labels", CUDAVISION_INT32, &height, &width);
  cudaMemset (device_count, 0, sizeof count);
  count_border_pixels<<<(width * height + THREADS - 1) / THREADS, THREADS>>> (
      labels, width, height, device_count);

  /* This waits for the kernel, which must be done before the result is freed. */
  if (cudaMemcpy (&count, device_count, sizeof count, cudaMemcpyDeviceToHost) != cudaSuccess)
    return FALSE;
  g_print ("%u pixels start a new superpixel in their row\n", count);
  return TRUE;
}

/* The runtime's context, as GStreamer's CUDA elements take it. */
static GstContext *
share_current_context (void)
{
  /* Looked up, so that the program also starts where there is no driver. Or link with -lcuda. */
  const auto get_current =
      (CUresult (*) (CUcontext *)) dlsym (dlopen ("libcuda.so.1", RTLD_LAZY), "cuCtxGetCurrent");
  CUcontext handle = NULL;

  if (!get_current || get_current (&handle) != CUDA_SUCCESS || !gst_cuda_load_library ())
    return NULL;

  GstCudaContext *wrapped = gst_cuda_context_new_wrapped (handle, 0);
  GstContext *context = gst_context_new_cuda_context (wrapped);
  gst_object_unref (wrapped);
  return context;
}

int
main (int argc, char **argv)
{
  g_autoptr (GstContext) context = NULL;
  g_autoptr (GError) error = NULL;
  guint *device_count = NULL;
  gint frames = 0;

  gst_init (&argc, &argv);
  if (cudaMalloc (&device_count, sizeof *device_count) != cudaSuccess ||
      !(context = share_current_context ())) {
    g_printerr ("There is no GPU to use.\n");
    return EXIT_FAILURE;
  }

  g_autoptr (GstElement) pipeline = gst_parse_launch (
      "videotestsrc num-buffers=5 ! cudasuperpixel backend=cuda overlay=none ! appsink name=sink",
      &error);
  if (error) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  gst_element_set_context (pipeline, context);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  for (;; frames++) {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 10 * GST_SECOND);

    if (!sample || !inspect_frame (gst_sample_get_buffer (sample), device_count))
      break;
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  cudaFree (device_count);
  return frames == 5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
