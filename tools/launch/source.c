/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/source.h"

#include "tools/launch/images.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#define TCP_SCHEME "tcp://"
#define LISTEN_QUERY "?listen"

/* A webcam's largest raw size often comes at a few frames a second. */
#define CAMERA_CAPS \
  "video/x-raw,framerate=[24/1,1000/1];image/jpeg,framerate=[24/1,1000/1];video/x-raw;image/jpeg;" \
  "video/x-h264"

/* Streams come out coded, so that sound can be copied and video inspected before it is decoded. */
static gint
stop_at_decoder (
    GstElement *demuxer, GstPad *pad, GstCaps *caps, GstElementFactory *factory, gpointer data)
{
  return gst_element_factory_list_is_type (factory, GST_ELEMENT_FACTORY_TYPE_DECODER)
      ? LAUNCH_AUTOPLUG_EXPOSE
      : LAUNCH_AUTOPLUG_TRY;
}

static void
begin_plugging (GstElement *typefind, guint probability, GstCaps *caps, GRecMutex *lock)
{
  g_rec_mutex_lock (lock);
}

static void
end_plugging (GstElement *typefind, guint probability, GstCaps *caps, GRecMutex *lock)
{
  g_rec_mutex_unlock (lock);
}

static GstPadProbeReturn
wait_for_plugging (GstPad *pad, GstPadProbeInfo *info, gpointer lock)
{
  g_rec_mutex_lock (lock);
  g_rec_mutex_unlock (lock);
  return GST_PAD_PROBE_OK;
}

static void
free_lock (gpointer lock)
{
  g_rec_mutex_clear (lock);
  g_free (lock);
}

/* A demuxer that pulls starts a thread while decodebin is still plugging it in. Its frames and
 * errors until then are lost, and with a short or damaged file the job would never end. */
static void
hold_demuxer_while_plugging (GstElement *decodebin)
{
  g_autoptr (GstElement) typefind = gst_bin_get_by_name (GST_BIN (decodebin), "typefind");
  GRecMutex *lock = g_new0 (GRecMutex, 1);

  g_rec_mutex_init (lock);
  g_signal_connect (typefind, "have-type", G_CALLBACK (begin_plugging), lock);
  g_signal_connect_after (typefind, "have-type", G_CALLBACK (end_plugging), lock);
  gst_pad_add_probe (typefind->sinkpads->data, GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BUFFER,
      wait_for_plugging, lock, free_lock);
}

gboolean
launch_set_tcp_address (GstElement *element, const gchar *address, GError **error)
{
  const gchar *colon = strrchr (address, ':');
  guint64 port;

  if (!colon || colon == address)
    return launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("%s: give a host and a port"), address);
  if (!g_ascii_string_to_unsigned (colon + 1, 10, 1, G_MAXUINT16, &port, NULL))
    return launch_fail (
        error, LAUNCH_BAD_ARGUMENT, _ ("%s: the port must be a number from 1 to 65535"), colon + 1);

  g_autofree gchar *host = g_strndup (address, colon - address);
  g_object_set (
      element, "host", g_strstrip (g_strdelimit (host, "[]", ' ')), "port", (gint) port, NULL);
  return TRUE;
}

static GstElement *
open_port (const gchar *uri, GstBin *bin, GError **error)
{
  g_autofree gchar *address =
      g_strndup (uri + strlen (TCP_SCHEME), strlen (uri) - strlen (TCP_SCHEME LISTEN_QUERY));
  GstElement *server = launch_add (bin, "tcpserversrc", error);

  return server && launch_set_tcp_address (server, address, error) ? server : NULL;
}

static GstElement *
open_camera (const gchar *path, GstBin *bin, GError **error)
{
  GstElement *camera = launch_add (bin, "v4l2src", error);
  GstElement *filter =
      camera ? launch_add (bin, "capsfilter caps=\"" CAMERA_CAPS "\"", error) : NULL;

  if (!filter)
    return NULL;
  g_object_set (camera, "device", path, NULL);
  return launch_link (camera, filter, error) ? filter : NULL;
}

/* Unlike filesrc, fdsrc can be stopped while it waits for the writer. */
static GstElement *
open_pipe (const gchar *path, GstBin *bin, GError **error)
{
  const gint descriptor = g_open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC, 0);

  if (descriptor < 0) {
    launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("cannot read %s: %s"), path, g_strerror (errno));
    return NULL;
  }

  GstElement *source = launch_add (bin, "fdsrc blocksize=65536", error);
  if (source)
    g_object_set (source, "fd", descriptor, NULL);
  return source;
}

static GstElement *
open_path (LaunchSource *self, const gchar *path, GstBin *bin, LaunchFiles *files, GError **error)
{
  GStatBuf status;

  if (g_stat (path, &status) != 0 || g_access (path, R_OK) != 0) {
    if (errno != ENOENT)
      launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("cannot read %s: %s"), path, g_strerror (errno));
    else if (g_str_has_prefix (path, "/dev/video") || g_str_has_prefix (path, "/dev/v4l/"))
      launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("there is no camera %s"), path);
    else
      launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("there is no file %s"), path);
    return NULL;
  }
  if (!launch_files_add_input (files, path, error))
    return NULL;

  self->is_camera = S_ISCHR (status.st_mode);
  self->is_transient = self->is_camera || S_ISFIFO (status.st_mode);
  if (self->is_transient)
    return (self->is_camera ? open_camera : open_pipe) (path, bin, error);
  self->is_folder = S_ISDIR (status.st_mode);
  if (self->is_folder || launch_is_image (path))
    return launch_images_add (bin, path, self->image_rate, files, error);

  GstElement *source = launch_add (bin, "filesrc", error);
  if (source)
    g_object_set (source, "location", path, NULL);
  return source;
}

/* NULL if @name is the URI of something else than a file. */
static gchar *
get_path (const gchar *name)
{
  if (!strstr (name, "://") || !gst_uri_is_valid (name) || g_file_test (name, G_FILE_TEST_EXISTS))
    return g_strdup (name);
  return g_filename_from_uri (name, NULL, NULL);
}

gboolean
launch_source_open (
    LaunchSource *self, const gchar *name, GstBin *bin, LaunchFiles *files, GError **error)
{
  g_autofree gchar *path = get_path (name);

  if (path || (g_str_has_prefix (name, TCP_SCHEME) && g_str_has_suffix (name, LISTEN_QUERY))) {
    self->is_transient = !path;

    GstElement *source =
        path ? open_path (self, path, bin, files, error) : open_port (name, bin, error);
    if (!source || !(self->demuxer = launch_add (bin, "decodebin", error)) ||
        !launch_link (source, self->demuxer, error))
      return FALSE;
    hold_demuxer_while_plugging (self->demuxer);
  } else {
    if (!(self->demuxer = launch_add (bin, "uridecodebin", error)))
      return FALSE;
    self->is_transient = TRUE;
    g_object_set (self->demuxer, "uri", name, NULL);
  }
  g_signal_connect (self->demuxer, "autoplug-select", G_CALLBACK (stop_at_decoder), NULL);
  launch_header_watch (&self->header, self->demuxer);
  return TRUE;
}
