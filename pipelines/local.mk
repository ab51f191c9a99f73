pipelinesdir = $(pkgdatadir)/pipelines
dist_pipelines_DATA = pipelines/common.sh
dist_pipelines_SCRIPTS = pipelines/live-overlay.sh
