pipelinesdir = $(pkgdatadir)/pipelines
dist_pipelines_DATA = pipelines/common.sh
dist_pipelines_SCRIPTS = pipelines/live-overlay.sh
dist_pipelines_SCRIPTS += pipelines/export-colmap.sh pipelines/find-logo.sh pipelines/track-features.sh

noinst_LTLIBRARIES += pipelines/demo/libscene.la
pipelines_demo_libscene_la_SOURCES = pipelines/demo/scene.c pipelines/demo/scene.h

noinst_PROGRAMS += pipelines/demo/demo
pipelines_demo_demo_LDADD = pipelines/demo/libscene.la $(GST_LIBS) $(LIBM)
