/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairing by content. A stream is a text, with a letter for each picture of a slow pan. */
#include "cuda/flip/aligner.h"
#include "cuda/flip/stages.h"
#include "tests/flip/support.h"

#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DURATION 0.04

typedef struct
{
  /* A dot is black. */
  const gchar *reference, *main;
  /* Each frame's partner, with its place in the reference as a letter, or - for none. */
  const gchar *expected;
  /* Of a frame of the main stream, in those of the reference. */
  gdouble duration;
  gint window;
} Case;

static GcvFrame
make_frame (GcvArena *arena, gchar letter, gdouble noise, guint32 seed)
{
  g_autoptr (TestImage) image = letter == '.'
      ? test_image_new (96, 64)
      : test_image_new_scene (96, 64, (gint) (strchr (ALPHABET, letter) - ALPHABET), 0, 1);

  if (noise > 0)
    test_image_add_noise (image, noise, seed);
  return test_image_to_frame (image, GCV_FORMAT_RGB, arena);
}

static gchar *
align (GcvStream *stream, const Case *test, gdouble noise)
{
  g_autoptr (GcvArena) arena = gcv_arena_new (stream);
  g_autoptr (GcvAligner) aligner = gcv_aligner_new (stream, test->window, NULL);
  GString *partners = g_string_new ("");
  gint references = 0, frames = 0;

  while (test->main[partners->len]) {
    for (; test->reference[references] && !gcv_aligner_is_full (aligner); references++) {
      const GcvFrame frame = make_frame (arena, test->reference[references], 0, 0);

      g_assert_true (gcv_aligner_add_reference (aligner, &frame, references * DURATION, DURATION,
          g_memdup2 (ALPHABET + references, 1), NULL));
      g_assert_true (gcv_stream_wait (stream, NULL));
    }
    for (; test->main[frames] && gcv_aligner_count_undecided (aligner) <= GCV_ALIGNER_LOOKAHEAD;
         frames++) {
      const GcvFrame frame = make_frame (arena, test->main[frames], noise, frames);

      g_assert_true (gcv_aligner_add_frame (
          aligner, &frame, 1 + frames * test->duration * DURATION, FALSE, NULL));
    }

    const GcvAlignment alignment = gcv_aligner_decide (aligner);
    g_string_append_c (partners, alignment.frame ? *(const gchar *) alignment.note : '-');
  }
  return g_string_free (partners, FALSE);
}

static void
test_partners (GcvStream *stream)
{
  static const Case cases[] = {
    /* A late start, drops, a repeat and a freeze. */
    { ALPHABET, "KLMOPPQRVWWWWabc", "KLMOPPQRVWWWWabc", 1, 64 },
    /* Early starts: by a few frames, by more than the look ahead, and with black. */
    { "DEFGHIJKLMNOP", "ABCDEFGHIJKLM", "---ABCDEFGHIJ", 1, 64 },
    { "UVWXYZabcdef", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef", "--------------------ABCDEFGHIJKL", 1,
        64 },
    { "ABCDEF", "............ABCDEF", "------------ABCDEF", 1, 64 },
    /* It goes on after the reference. */
    { "ABCDEF", "ABCDEFGHI", "ABCDEF---", 1, 64 },
    /* Stills and black keep their pace. */
    { "....AAAAAAAAAAAABC....DE", "....AAAAAAAAAAAAC....DE", "ABCDEFGHIJKLMNOPRSTUVWX", 1, 64 },
    /* Broken frames are scored, but not inserted ones. */
    { "ABCDEFGHIJ", ".BCD..GHIJ", "ABCDEFGHIJ", 1, 64 },
    { "ABCDEFGHIJ", "ABCD.EFGHIJ", "ABCD-EFGHIJ", 1, 64 },
    /* Half the rate, also through a still, and twice the rate. */
    { "ABCDEEEEEEEEEFGHI", "ACEEEEEGI", "ACEGIKMOQ", 2, 64 },
    { "ABCDE", "AABBCCDDEE", "AABBCCDDEE", 0.5, 64 },
    /* A freeze that outlasts the window. */
    { ALPHABET, "ABCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCtuvwxyz",
        "ABCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCtuvwxyz", 1, 32 },
  };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *partners = align (stream, &cases[i / 2], i % 2 ? 2 : 0);

    if (strcmp (partners, cases[i / 2].expected) != 0) {
      g_test_message ("%s gave %s", cases[i / 2].main, partners);
      g_test_fail ();
    }
  }
}

static void
test_thumbnails (GcvStream *cpu, GcvStream *cuda)
{
  static const GcvFormat formats[] = { GCV_FORMAT_NV12, GCV_FORMAT_P010_10LE, GCV_FORMAT_BGRX };
  static const gint sizes[][2] = { { 4000, 130 }, { 333, 217 }, { 7, 5 } };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (TestImage) image = test_image_new_scene (sizes[i][0], sizes[i][1], 0, 0, 1);
    g_autoptr (GPtrArray) thumbnails = g_ptr_array_new_with_free_func (g_free);

    for (gint side = 0; side < 2; side++) {
      GcvStream *stream = side ? cuda : cpu;
      g_autoptr (GcvArena) arena = gcv_arena_new (stream);
      const GcvFrame frame = test_image_to_frame (image, formats[i], arena);
      GcvThumbnail *thumbnail = gcv_arena_array (arena, GcvThumbnail, 1);

      GCV_STAGES (stream, gcv_flip_stages)->make_thumbnail (stream, &frame, thumbnail);
      g_ptr_array_add (thumbnails, test_download (stream, thumbnail, sizeof *thumbnail));
    }
    g_assert_cmpmem (
        thumbnails->pdata[0], sizeof (GcvThumbnail), thumbnails->pdata[1], sizeof (GcvThumbnail));
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_for_backends ("/flip/aligner/partners", test_partners);
  test_add_comparison ("/flip/aligner/thumbnails", test_thumbnails);
  return g_test_run ();
}
