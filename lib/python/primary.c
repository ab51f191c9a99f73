/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Both libraries are loaded on first use, so that one build serves machines with and without. */
#include "lib/python/primary.h"

#include <gmodule.h>

#define CONTEXT_TYPE "gst.cuda.context"
#define MAX_GPUS 64
/* Of CUpointer_attribute. */
#define POINTER_CONTEXT 1
#define POINTER_DEVICE_ORDINAL 9

/* The driver's functions return 0 for success. */
static struct
{
  gint (*init) (guint flags);
  gint (*get_device) (gint *device, gint ordinal);
  gint (*retain_primary) (gpointer *context, gint device);
  gint (*push) (gpointer context);
  gint (*pop) (gpointer *context);
  gint (*get_attribute) (gpointer value, gint attribute, guint64 address);
  gint (*synchronize) (gpointer stream);
  gboolean (*load_library) (void);
  GstObject *(*new_wrapped) (gpointer context, gint device);
  GstContext *(*new_context) (GstObject *wrapped);
} cuda;

typedef struct
{
  gpointer handle;
  GstContext *context;
} Primary;

static gpointer
load (gpointer unused)
{
  const GModuleFlags flags = G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL;
  GModule *driver = g_module_open ("libcuda.so.1", flags);
  GModule *gst = driver ? g_module_open ("libgstcuda-1.0.so.0", flags) : NULL;

  return GINT_TO_POINTER (gst && g_module_symbol (driver, "cuInit", (gpointer *) &cuda.init) &&
      g_module_symbol (driver, "cuDeviceGet", (gpointer *) &cuda.get_device) &&
      g_module_symbol (driver, "cuDevicePrimaryCtxRetain", (gpointer *) &cuda.retain_primary) &&
      g_module_symbol (driver, "cuCtxPushCurrent_v2", (gpointer *) &cuda.push) &&
      g_module_symbol (driver, "cuCtxPopCurrent_v2", (gpointer *) &cuda.pop) &&
      g_module_symbol (driver, "cuPointerGetAttribute", (gpointer *) &cuda.get_attribute) &&
      g_module_symbol (driver, "cuStreamSynchronize", (gpointer *) &cuda.synchronize) &&
      g_module_symbol (gst, "gst_cuda_load_library", (gpointer *) &cuda.load_library) &&
      g_module_symbol (gst, "gst_cuda_context_new_wrapped", (gpointer *) &cuda.new_wrapped) &&
      g_module_symbol (gst, "gst_context_new_cuda_context", (gpointer *) &cuda.new_context) &&
      cuda.init (0) == 0 && cuda.load_library ());
}

static gboolean
is_loaded (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, load, NULL) != NULL;
}

/* Kept until the process ends, as the CUDA runtime keeps it: tensors outlive their pipelines. */
static const Primary *
get_primary (gint gpu)
{
  static Primary primaries[MAX_GPUS];
  static GMutex lock;
  gint device;

  if (gpu < 0 || gpu >= MAX_GPUS || !is_loaded ())
    return NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Primary *primary = &primaries[gpu];
  if (!primary->context && cuda.get_device (&device, gpu) == 0 &&
      cuda.retain_primary (&primary->handle, device) == 0) {
    g_autoptr (GstObject) wrapped = cuda.new_wrapped (primary->handle, device);

    primary->context = wrapped ? cuda.new_context (wrapped) : NULL;
  }
  return primary->context ? primary : NULL;
}

static void
on_need_context (GstBus *bus, GstMessage *message, gpointer unused)
{
  GObject *element = G_OBJECT (GST_MESSAGE_SRC (message));
  g_auto (GValue) gpu = G_VALUE_INIT;
  const gchar *type = NULL;

  if (!gst_message_parse_context_type (message, &type) || !g_str_equal (type, CONTEXT_TYPE))
    return;
  g_value_init (&gpu, G_TYPE_INT);
  if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), "cuda-device-id"))
    g_object_get_property (element, "cuda-device-id", &gpu);

  /* Without one, the element finds out why, and says so. */
  const Primary *primary = get_primary (MAX (g_value_get_int (&gpu), 0));
  if (primary)
    gst_element_set_context (GST_ELEMENT (element), primary->context);
}

void
cudavision_python_use_primary_context (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_bus_enable_sync_message_emission (bus);
  g_signal_connect (bus, "sync-message::need-context", G_CALLBACK (on_need_context), NULL);
}

gint
gcv_primary_find_gpu (gconstpointer address)
{
  gint gpu = -1;

  return is_loaded () && cuda.get_attribute (&gpu, POINTER_DEVICE_ORDINAL, (guintptr) address) == 0
      ? gpu
      : -1;
}

gboolean
gcv_primary_owns (gconstpointer address)
{
  const Primary *primary = get_primary (gcv_primary_find_gpu (address));
  gpointer owner = NULL;

  return primary && cuda.get_attribute (&owner, POINTER_CONTEXT, (guintptr) address) == 0 &&
      owner == primary->handle;
}

void
gcv_primary_wait (gint gpu, gpointer stream)
{
  const Primary *primary = get_primary (gpu);
  gpointer popped;

  /* Not the whole context, which would break a graph that another thread is capturing. */
  if (primary && cuda.push (primary->handle) == 0) {
    cuda.synchronize (stream);
    cuda.pop (&popped);
  }
}
