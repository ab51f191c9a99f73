cuda_libgcv_la_SOURCES += \
  cuda/superpixel/adjacency-cpu.c \
  cuda/superpixel/adjacency.h \
  cuda/superpixel/components-cpu.c \
  cuda/superpixel/components.h \
  cuda/superpixel/convert-cpu.c \
  cuda/superpixel/evidence.h \
  cuda/superpixel/lab.h \
  cuda/superpixel/lattice.h \
  cuda/superpixel/masking-cpu.c \
  cuda/superpixel/masking.h \
  cuda/superpixel/memory.c \
  cuda/superpixel/memory.h \
  cuda/superpixel/model.h \
  cuda/superpixel/objects/carry.h \
  cuda/superpixel/objects/finish.h \
  cuda/superpixel/objects/label.h \
  cuda/superpixel/objects/objects.c \
  cuda/superpixel/objects/objects.h \
  cuda/superpixel/objects/stages-cpu.c \
  cuda/superpixel/objects/stages.h \
  cuda/superpixel/objects/window.h \
  cuda/superpixel/objects/work.h \
  cuda/superpixel/runs.h \
  cuda/superpixel/seeds.c \
  cuda/superpixel/seeds.h \
  cuda/superpixel/split-cpu.c \
  cuda/superpixel/split.h \
  cuda/superpixel/stages.c \
  cuda/superpixel/stages.h \
  cuda/superpixel/sums-cpu.h \
  cuda/superpixel/superpixel.c \
  cuda/superpixel/superpixel.h \
  cuda/superpixel/sweep-cpu.c \
  cuda/superpixel/track-cpu.c \
  cuda/superpixel/track.h \
  cuda/superpixel/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/superpixel/adjacency.cu \
  cuda/superpixel/components-tiles.cu \
  cuda/superpixel/components.cu \
  cuda/superpixel/components.cuh \
  cuda/superpixel/convert.cu \
  cuda/superpixel/items.cuh \
  cuda/superpixel/masking.cu \
  cuda/superpixel/objects/stages.cu \
  cuda/superpixel/split.cu \
  cuda/superpixel/sums.cuh \
  cuda/superpixel/sweep.cu \
  cuda/superpixel/track.cu
endif
