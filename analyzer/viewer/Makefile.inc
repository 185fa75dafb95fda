VIEWER_FILES = \
	analyzer/viewer/page/body.html \
	analyzer/viewer/page/main.js \
	analyzer/viewer/page/style.css

nodist_libanalyzer_a_SOURCES += analyzer/viewer/page_files.c
EXTRA_DIST += analyzer/viewer/embed $(VIEWER_FILES)

analyzer/viewer/page_files.c: analyzer/viewer/embed analyzer/viewer/Makefile.inc $(VIEWER_FILES)
	$(AM_V_GEN)$(MKDIR_P) analyzer/viewer && \
	(cd '$(srcdir)' && sh analyzer/viewer/embed $(VIEWER_FILES)) >$@.part && mv $@.part $@
