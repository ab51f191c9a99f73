EXTRA_DIST += debian/changelog debian/control debian/copyright debian/rules debian/source/format

# `make check` is the place for tests.
DEB_BUILD_OPTIONS ?= nocheck noautodbgsym terse parallel=$(shell nproc)

# From the tarball's files, with this build's CUDA options.
.PHONY: deb
deb: distdir
	cd $(distdir) && env -u MAKEFLAGS -u MAKELEVEL DEB_BUILD_OPTIONS="$(DEB_BUILD_OPTIONS)" \
	  CONFIGURE_FLAGS="$(CUDA_OPTIONS)" dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	rm -rf $(distdir)

CLEANFILES += gstreamer1.0-cudavision*.deb $(PACKAGE)_*.buildinfo $(PACKAGE)_*.changes
