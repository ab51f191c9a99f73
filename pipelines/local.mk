pipelinesdir = $(pkgdatadir)/pipelines
dist_pipelines_DATA = pipelines/common.sh
dist_pipelines_SCRIPTS = pipelines/follow-objects.sh pipelines/live-overlay.sh pipelines/stabilize.sh
dist_pipelines_SCRIPTS += pipelines/compare-encode.sh pipelines/golden-gate.sh
dist_pipelines_SCRIPTS += pipelines/receive-stream.sh pipelines/send-stream.sh pipelines/spread-over-gpus.sh
dist_pipelines_SCRIPTS += pipelines/export-colmap.sh pipelines/find-logo.sh pipelines/track-features.sh
dist_pipelines_SCRIPTS += pipelines/attention-heatmap.sh pipelines/foveated-encode.sh pipelines/reframe-vertical.sh

noinst_LTLIBRARIES += pipelines/demo/libscene.la
pipelines_demo_libscene_la_SOURCES = pipelines/demo/scene.c pipelines/demo/scene.h

noinst_PROGRAMS += pipelines/demo/play-scene
pipelines_demo_play_scene_LDADD = pipelines/demo/libscene.la $(BASE_LIBS) $(LIBM)
EXTRA_DIST += pipelines/demo/demo.sh

examplesdir = $(docdir)/examples
dist_examples_DATA = \
  pipelines/examples/own-context.cu \
  pipelines/examples/plot_flip.py \
  pipelines/examples/read-matches.c \
  pipelines/examples/read_results.py

check_PROGRAMS += pipelines/examples/read-matches
pipelines_examples_read_matches_LDADD = lib/libpublic.la cuda/libgcv.la $(GST_CHECK_LIBS)

if HAVE_CUDA
check_PROGRAMS += pipelines/examples/own-context
pipelines_examples_own_context_SOURCES = pipelines/examples/own-context.cu
pipelines_examples_own_context_LDADD = $(pipelines_examples_read_matches_LDADD) $(GST_CUDA_LIBS)
endif
