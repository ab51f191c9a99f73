EXTRA_DIST += tests/install/check-installed

installcheck-local:
	DESTDIR="$(DESTDIR)" $(srcdir)/tests/install/check-installed "$(prefix)" "$(plugindir)" "$(libdir)" "$(docdir)" \
	  "$(pythondir)"
