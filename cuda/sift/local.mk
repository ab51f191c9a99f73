cuda_libgcv_la_SOURCES += cuda/sift/sift.h
