libanalyzer_a_SOURCES += \
	%D%/page.c %D%/page.h \
	%D%/run_document.c \
	%D%/server.h \
	%D%/view_document.c

if WITH_MICROHTTPD
libanalyzer_a_SOURCES += %D%/server.c
else
libanalyzer_a_SOURCES += %D%/server_missing.c
endif

VIEWER_FILES = \
	analyzer/viewer/page/body.html \
	analyzer/viewer/page/main.js \
	analyzer/viewer/page/style.css \
	analyzer/viewer/page/base/dom.js \
	analyzer/viewer/page/base/format.js \
	analyzer/viewer/page/calls/analysis.js \
	analyzer/viewer/page/calls/butterfly.js \
	analyzer/viewer/page/calls/call-tree.js \
	analyzer/viewer/page/calls/hot-paths.js \
	analyzer/viewer/page/calls/stacks.js \
	analyzer/viewer/page/data/documents.js \
	analyzer/viewer/page/data/figures.js \
	analyzer/viewer/page/overview/filters.js \
	analyzer/viewer/page/overview/plot.js \
	analyzer/viewer/page/overview/summary.js \
	analyzer/viewer/page/overview/timeline.js \
	analyzer/viewer/page/state/page.js \
	analyzer/viewer/page/state/url-state.js \
	analyzer/viewer/page/state/view-source.js \
	analyzer/viewer/page/tabs/code-tables.js \
	analyzer/viewer/page/tabs/flame-graph.js \
	analyzer/viewer/page/tabs/flame-panel.js \
	analyzer/viewer/page/tabs/group-tables.js \
	analyzer/viewer/page/tabs/holder-trees.js \
	analyzer/viewer/page/tabs/holders-panel.js \
	analyzer/viewer/page/tabs/retention.js \
	analyzer/viewer/page/tabs/tabs.js \
	analyzer/viewer/page/widgets/elements.js \
	analyzer/viewer/page/widgets/table.js

nodist_libanalyzer_a_SOURCES += analyzer/viewer/page_files.c
EXTRA_DIST += analyzer/viewer/embed $(VIEWER_FILES)

analyzer/viewer/page_files.c: analyzer/viewer/embed analyzer/viewer/Makefile.inc $(VIEWER_FILES)
	$(AM_V_GEN)$(MKDIR_P) analyzer/viewer && \
	(cd '$(srcdir)' && sh analyzer/viewer/embed $(VIEWER_FILES)) >$@.part && mv $@.part $@
