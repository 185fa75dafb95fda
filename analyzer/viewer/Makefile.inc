libanalyzer_a_SOURCES += \
	%D%/documents.h \
	%D%/page.c %D%/page.h \
	%D%/run_document.c \
	%D%/server.c %D%/server.h \
	%D%/view_document.c

VIEWER_FILES = \
	analyzer/viewer/page/analysis.js \
	analyzer/viewer/page/body.html \
	analyzer/viewer/page/butterfly.js \
	analyzer/viewer/page/call-tree.js \
	analyzer/viewer/page/chains.js \
	analyzer/viewer/page/checkpoints.js \
	analyzer/viewer/page/code-tables.js \
	analyzer/viewer/page/data.js \
	analyzer/viewer/page/dom.js \
	analyzer/viewer/page/dominators.js \
	analyzer/viewer/page/filters.js \
	analyzer/viewer/page/flame-boxes.js \
	analyzer/viewer/page/flame-graph.js \
	analyzer/viewer/page/flame.js \
	analyzer/viewer/page/format.js \
	analyzer/viewer/page/group-tables.js \
	analyzer/viewer/page/holders.js \
	analyzer/viewer/page/hot-paths.js \
	analyzer/viewer/page/labels.js \
	analyzer/viewer/page/main.js \
	analyzer/viewer/page/page.js \
	analyzer/viewer/page/plot.js \
	analyzer/viewer/page/ranking.js \
	analyzer/viewer/page/scales.js \
	analyzer/viewer/page/source.js \
	analyzer/viewer/page/stacks.js \
	analyzer/viewer/page/state.js \
	analyzer/viewer/page/style.css \
	analyzer/viewer/page/summary.js \
	analyzer/viewer/page/table.js \
	analyzer/viewer/page/tabs.js \
	analyzer/viewer/page/timeline.js \
	analyzer/viewer/page/widgets.js

nodist_libanalyzer_a_SOURCES += analyzer/viewer/page_files.c
EXTRA_DIST += analyzer/viewer/embed $(VIEWER_FILES)

analyzer/viewer/page_files.c: analyzer/viewer/embed analyzer/viewer/Makefile.inc $(VIEWER_FILES)
	$(AM_V_GEN)$(MKDIR_P) analyzer/viewer && \
	(cd '$(srcdir)' && sh analyzer/viewer/embed $(VIEWER_FILES)) >$@.part && mv $@.part $@
