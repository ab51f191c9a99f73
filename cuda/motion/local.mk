cuda_libgcv_la_SOURCES += \
  cuda/motion/camera-cpu.c \
  cuda/motion/camera.h \
  cuda/motion/densify-cpu.c \
  cuda/motion/densify.h \
  cuda/motion/fields.h \
  cuda/motion/motion.c \
  cuda/motion/motion.h \
  cuda/motion/path.c \
  cuda/motion/path.h \
  cuda/motion/predictor.c \
  cuda/motion/predictor.h \
  cuda/motion/pyramid-cpu.c \
  cuda/motion/pyramid.h \
  cuda/motion/search-cpu.c \
  cuda/motion/search.h \
  cuda/motion/shift.h \
  cuda/motion/stabiliser.c \
  cuda/motion/stabiliser.h \
  cuda/motion/stages.c \
  cuda/motion/stages.h \
  cuda/motion/tripod.c \
  cuda/motion/tripod.h \
  cuda/motion/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/motion/camera.cu \
  cuda/motion/densify.cu \
  cuda/motion/pyramid.cu \
  cuda/motion/search.cu
endif
