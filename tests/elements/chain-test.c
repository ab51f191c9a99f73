/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements that run as one chain give what they give one by one. */
#include "tests/elements/table.h"

#define FRAMES 8
#define FIVE(saliency, superpixel, sift, match) \
  "cudaflip @ opacity=0.2 ! cudasaliency @ model=itti " saliency \
  " ! cudasuperpixel @ count=200 " superpixel " ! cudasift @ " sift " ! cudamatch @ " match

static gint width, height;

static GstHarness *
harness_new (const gchar *line, const gchar *backend)
{
  g_autoptr (GString) text = g_string_new (line);
  g_autofree gchar *setting = g_strconcat ("backend=", backend, NULL);

  /* Only CUDA has buckets to overfill, which takes a larger frame. */
  width = g_str_equal (backend, "cuda") ? 320 : 128;
  height = width * 3 / 4;
  g_string_replace (text, "@", setting, 0);
  return test_harness_new ("%s", text->str);
}

static GstVideoInfo
nv12 (void)
{
  return test_video_info (GST_VIDEO_FORMAT_NV12, width, height);
}

/* A pan, a cut to a pattern whose equal responses overfill a bucket of SIFT's, a black frame, and
 * the pan again. */
static TestImage *
make_frame (gint frame)
{
  if (frame < 3 || frame > 5)
    return table_scene (width, height, frame);

  TestImage *image = test_image_new (width, height);
  for (gint i = 0; frame < 5 && i < width * height; i++)
    memset (image->rgb + (gsize) 3 * i, i % width % 6 < 3 && i / width % 6 < 3 ? 255 : 0, 3);
  return image;
}

static void
add_digests (GString *digests, GstBuffer *buffer)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (buffer);
  const GstVideoInfo info = nv12 ();
  g_autoptr (TestImage) image = test_image_from_buffer (buffer, &info);
  g_autofree gchar *pixels =
      g_compute_checksum_for_data (G_CHECKSUM_MD5, image->rgb, (gsize) 3 * width * height);

  for (gint i = 0; results && i < gst_structure_n_fields (results); i++) {
    const gchar *name = gst_structure_nth_field_name (results, i);
    g_autofree gchar *digest = table_digest (buffer, name);

    g_string_append_printf (digests, "%s %s, ", name, digest);
  }
  g_string_append_printf (digests, "pixels %s at %" GST_TIME_FORMAT "\n", pixels,
      GST_TIME_ARGS (GST_BUFFER_PTS (buffer)));
}

static GstPadProbeReturn
look (GstPad *pad, GstPadProbeInfo *info, gpointer digests)
{
  if (digests)
    add_digests (digests, GST_PAD_PROBE_INFO_BUFFER (info));
  return GST_PAD_PROBE_OK;
}

static void
add_probe (GstHarness *harness, const gchar *name, const gchar *pad_name, GString *digests)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (harness->element), name);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, look, digests, NULL);
}

static gchar *
play (GstHarness *harness)
{
  const GstVideoInfo info = nv12 ();
  GString *digests = g_string_new (NULL);

  for (gint frame = 0; frame < FRAMES; frame++) {
    g_autoptr (TestImage) image = make_frame (frame);
    g_autoptr (GstBuffer) output = test_harness_process (harness, image, &info, frame);

    add_digests (digests, output);
  }
  return g_string_free (digests, FALSE);
}

static void
assert_same_lines (const gchar *actual, const gchar *expected)
{
  g_auto (GStrv) actual_lines = g_strsplit (actual, "\n", -1);
  g_auto (GStrv) expected_lines = g_strsplit (expected, "\n", -1);

  for (gint frame = 0; frame < FRAMES; frame++)
    g_assert_cmpstr (actual_lines[frame], ==, expected_lines[frame]);
}

static void
test_same_as_one_by_one (const gchar *backend)
{
  static const gchar *const lines[] = {
    FIVE ("", "", "", ""),
    FIVE (
        "overlay=map+foveate", "overlay=mean", "profile=opencv", "window=3 overlay=matches+tracks"),
    FIVE ("overlay=regions", "", "", "against=first window=2 overlay=outline"),
    FIVE ("", "draw=later", "max-features=50", ""),
    FIVE ("", "draw=later", "", "") " ! cudavisionoverlay",
    FIVE ("", "draw=now", "", "") " ! cudavisionwriter location=/dev/null",
    FIVE ("crop-meta=true draw=later", "", "", ""),
    "cudasift @ profile=opencv ! cudamatch @ ! cudamatch @ result-name=second model=affine",
    "cudasift @ ! cudamatch backend=cpu ! cudasuperpixel @",
    FIVE ("", "roi-type=saliency", "roi-type=saliency",
        "") " ! cudaflip @ result-name=found roi-type=match",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++) {
    g_autoptr (GstHarness) joined = harness_new (lines[i], backend);
    g_autoptr (GstHarness) apart = harness_new (lines[i], backend);

    for (const GList *child = GST_BIN_CHILDREN (apart->element); child; child = child->next)
      add_probe (apart, GST_OBJECT_NAME (child->data), "src", NULL);

    g_autofree gchar *actual = play (joined);
    g_autofree gchar *expected = play (apart);
    g_test_message ("%s", lines[i]);
    assert_same_lines (actual, expected);
  }
}

static void
test_probe_sees_its_own_place (const gchar *backend)
{
  g_autoptr (GstHarness) alone =
      harness_new ("cudasuperpixel @ overlay=none ! cudasift @ overlay=none", backend);
  g_autofree gchar *expected = play (alone);

  for (gint on_sink = 0; on_sink < 2; on_sink++) {
    g_autoptr (GstHarness) harness = harness_new (
        "cudasuperpixel @ ! cudasift @ name=before ! cudamatch @ name=after ! cudaflip @", backend);
    g_autoptr (GString) seen = g_string_new (NULL);

    add_probe (harness, on_sink ? "after" : "before", on_sink ? "sink" : "src", seen);
    g_free (play (harness));
    assert_same_lines (seen->str, expected);
  }
}

static GstPadProbeReturn
count_motion (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  *(gint *) count += gst_buffer_get_meta (GST_PAD_PROBE_INFO_BUFFER (info),
                         g_type_from_name ("GstCudaVisionMotionMetaAPI")) != NULL;
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
paint_over (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GST_PAD_PROBE_INFO_DATA (info) = gst_buffer_make_writable (GST_PAD_PROBE_INFO_BUFFER (info));
  gst_buffer_memset (GST_PAD_PROBE_INFO_BUFFER (info), 0, 90, (gsize) width * height / 2);
  return GST_PAD_PROBE_OK;
}

static gchar *
play_across (const gchar *link, const gchar *backend, GstPadProbeCallback probe, gint *count)
{
  g_autofree gchar *line =
      g_strdup_printf ("cudasaliency @ model=itti ! %s ! cudasift @ ! %s name=link ! "
                       "cudasuperpixel @ count=200 ! %s ! cudamatch @",
          link, link, link);
  g_autoptr (GstHarness) harness = harness_new (line, backend);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (harness->element), "link");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, probe, count, NULL);
  return play (harness);
}

/* Past any other element, and after a change to the pixels, it is computed again. */
static void
test_motion_crosses_queues (const gchar *backend)
{
  static const GstPadProbeCallback probes[] = { count_motion, paint_over };
  gint carried[2] = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (probes); i++) {
    g_autofree gchar *actual = play_across ("queue", backend, probes[i], &carried[0]);
    g_autofree gchar *expected = play_across ("identity", backend, probes[i], &carried[1]);

    assert_same_lines (actual, expected);
  }
  g_assert_cmpint (carried[0], ==, FRAMES);
  g_assert_cmpint (carried[1], ==, 0);
}

static GstFlowReturn
push (GstHarness *harness, gint frame)
{
  const GstVideoInfo info = nv12 ();
  g_autoptr (TestImage) image = make_frame (frame);
  GstBuffer *buffer = test_image_to_buffer (image, &info);

  GST_BUFFER_PTS (buffer) = frame * GST_SECOND;
  test_harness_set_info (harness, &info);
  return gst_harness_push (harness, buffer);
}

/* The names of the senders of the messages of @types on the bus, in order. */
static void
assert_senders (GstHarness *harness, GstMessageType types, const gchar *expected)
{
  g_autoptr (GString) names = g_string_new (NULL);
  GstMessage *message;

  while ((message = test_harness_pop (harness, types))) {
    g_string_append_printf (names, "%s%s", names->len ? " " : "", GST_MESSAGE_SRC_NAME (message));
    gst_message_unref (message);
  }
  g_assert_cmpstr (names->str, ==, expected);
}

static void
test_member_drops_a_late_frame (const gchar *backend)
{
  g_autoptr (GstHarness) harness =
      harness_new ("cudasift @ name=a qos=false post-messages=true ! cudasuperpixel @ name=b ! "
                   "cudasaliency @ model=itti name=c qos=false post-messages=true",
          backend);

  g_assert_cmpint (push (harness, 0), ==, GST_FLOW_OK);
  gst_harness_push_upstream_event (
      harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, GST_MSECOND, GST_SECOND));
  g_assert_cmpint (push (harness, 1), ==, GST_FLOW_OK);
  g_assert_cmpint (push (harness, 2), ==, GST_FLOW_OK);

  assert_senders (harness, GST_MESSAGE_ELEMENT | GST_MESSAGE_QOS, "a c b a a c");
  g_assert_cmpuint (gst_harness_buffers_received (harness), ==, 2);
}

static void
test_member_fails (const gchar *backend)
{
  static const struct
  {
    const gchar *middle, *senders;
  } cases[] = {
    /* As it submits, for want of features, and after it has passed the frame on. */
    { "cudamatch", "a b" },
    { "cudaflip threshold=0 fail-on-threshold=true", "a c a b c b b" },
  };

  for (gint i = 0; i < (gint) G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *line = g_strdup_printf ("cudasuperpixel @ name=a post-messages=true ! %s @ "
                                              "name=b ! cudasift @ name=c post-messages=true",
        cases[i].middle);
    g_autoptr (GstHarness) harness = harness_new (line, backend);

    for (gint frame = 0; frame <= i; frame++)
      g_assert_cmpint (push (harness, frame), ==, frame < i ? GST_FLOW_OK : GST_FLOW_ERROR);
    assert_senders (harness, GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR, cases[i].senders);
  }
}

int
main (int argc, char **argv)
{
  test_init_elements (&argc, &argv);
  test_add_for_elements ("/chain/same-as-one-by-one", test_same_as_one_by_one);
  test_add_for_elements ("/chain/probe", test_probe_sees_its_own_place);
  test_add_for_elements ("/chain/motion-crosses-queues", test_motion_crosses_queues);
  test_add_for_elements ("/chain/late-frame", test_member_drops_a_late_frame);
  test_add_for_elements ("/chain/failure", test_member_fails);
  return g_test_run ();
}
