cuda_libgcv_la_SOURCES += \
  cuda/superpixel/adjacency-cpu.c \
  cuda/superpixel/adjacency.h \
  cuda/superpixel/components-cpu.c \
  cuda/superpixel/components.h \
  cuda/superpixel/evidence.h \
  cuda/superpixel/lab.h \
  cuda/superpixel/lattice.h \
  cuda/superpixel/memory.c \
  cuda/superpixel/memory.h \
  cuda/superpixel/model.h \
  cuda/superpixel/motion-cpu.c \
  cuda/superpixel/motion.h \
  cuda/superpixel/runs.h \
  cuda/superpixel/split-cpu.c \
  cuda/superpixel/split.h \
  cuda/superpixel/stages.c \
  cuda/superpixel/stages.h \
  cuda/superpixel/sums-cpu.h \
  cuda/superpixel/superpixel.c \
  cuda/superpixel/superpixel.h \
  cuda/superpixel/sweep-cpu.c \
  cuda/superpixel/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/superpixel/adjacency.cu \
  cuda/superpixel/components-tiles.cu \
  cuda/superpixel/components.cu \
  cuda/superpixel/components.cuh \
  cuda/superpixel/items.cuh \
  cuda/superpixel/motion.cu \
  cuda/superpixel/split.cu \
  cuda/superpixel/sums.cuh \
  cuda/superpixel/sweep.cu
endif
