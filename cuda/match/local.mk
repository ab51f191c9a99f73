cuda_libgcv_la_SOURCES += \
  cuda/match/geometry.c \
  cuda/match/geometry.h \
  cuda/match/match.c \
  cuda/match/match.h \
  cuda/match/model.h \
  cuda/match/refit.h \
  cuda/match/search-cpu.c \
  cuda/match/search.h \
  cuda/match/tracker-cpu.c \
  cuda/match/tracker-stages.h \
  cuda/match/tracker.c \
  cuda/match/tracker.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/match/search.cu \
  cuda/match/tracker-cuda.cu
endif
