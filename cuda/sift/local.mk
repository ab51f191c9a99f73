cuda_libgcv_la_SOURCES += \
  cuda/sift/common-cpu.c \
  cuda/sift/common-cpu.h \
  cuda/sift/describe-cpu.c \
  cuda/sift/extremum.h \
  cuda/sift/fast-cpu.c \
  cuda/sift/fast-scale.h \
  cuda/sift/gradients.h \
  cuda/sift/maths.h \
  cuda/sift/opencv-blur-cpu.c \
  cuda/sift/opencv-detect-cpu.c \
  cuda/sift/orient-cpu.c \
  cuda/sift/params.h \
  cuda/sift/patch.h \
  cuda/sift/pyramid.c \
  cuda/sift/pyramid.h \
  cuda/sift/reference.c \
  cuda/sift/reference.h \
  cuda/sift/sift.c \
  cuda/sift/sift.h \
  cuda/sift/stages.c \
  cuda/sift/stages.h \
  cuda/sift/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/sift/describe.cu \
  cuda/sift/fast-detect.cu \
  cuda/sift/fast-filter.cuh \
  cuda/sift/fast-pyramid.cu \
  cuda/sift/opencv-blur.cu \
  cuda/sift/opencv-detect.cu \
  cuda/sift/orient.cu \
  cuda/sift/opencv-refine.cuh \
  cuda/sift/search.cuh \
  cuda/sift/select.cu \
  cuda/sift/thread-group.cuh
endif
