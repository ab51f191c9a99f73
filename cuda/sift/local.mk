cuda_libgcv_la_SOURCES += \
  cuda/sift/cpu.h \
  cuda/sift/cpu-blur.c \
  cuda/sift/cpu-describe.c \
  cuda/sift/cpu-detect.c \
  cuda/sift/cpu-orient.c \
  cuda/sift/cpu-points.c \
  cuda/sift/extremum.h \
  cuda/sift/gradients.h \
  cuda/sift/maths.h \
  cuda/sift/pyramid.c cuda/sift/pyramid.h \
  cuda/sift/sift.c cuda/sift/sift.h \
  cuda/sift/stages.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/sift/blur.cu \
  cuda/sift/describe.cu \
  cuda/sift/detect.cu \
  cuda/sift/orient.cu \
  cuda/sift/select.cu \
  cuda/sift/team.cuh
endif
