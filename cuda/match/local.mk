cuda_libgcv_la_SOURCES += \
  cuda/match/align.h \
  cuda/match/carry.h \
  cuda/match/cells.h \
  cuda/match/coverage.h \
  cuda/match/follow-cpu.c \
  cuda/match/follow.h \
  cuda/match/geometry.c \
  cuda/match/geometry.h \
  cuda/match/instance-ids.c \
  cuda/match/instance-ids.h \
  cuda/match/instances-cpu.c \
  cuda/match/instances.h \
  cuda/match/link-cpu.c \
  cuda/match/link.h \
  cuda/match/match.c \
  cuda/match/match.h \
  cuda/match/model.h \
  cuda/match/params.h \
  cuda/match/pose.h \
  cuda/match/ransac-cpu.c \
  cuda/match/ransac.h \
  cuda/match/refit.h \
  cuda/match/scene.h \
  cuda/match/search-cpu.c \
  cuda/match/search.h \
  cuda/match/stages.c \
  cuda/match/stages.h \
  cuda/match/thread-group.h \
  cuda/match/tracker.c \
  cuda/match/tracker.h \
  cuda/match/tracks-work.h \
  cuda/match/tracks.c \
  cuda/match/tracks.h \
  cuda/match/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/match/follow.cu \
  cuda/match/instances.cu \
  cuda/match/link.cu \
  cuda/match/ransac.cu \
  cuda/match/search.cu \
  cuda/match/wgmma.cuh
endif
