libanalyzer_a_SOURCES += \
	%D%/accounts.h \
	%D%/audit.c \
	%D%/blocks.c %D%/blocks.h \
	%D%/checkpoint.c %D%/checkpoint.h \
	%D%/completeness.c %D%/completeness.h \
	%D%/dictionary.c \
	%D%/estimate.c %D%/estimate.h \
	%D%/extents.c %D%/extents.h \
	%D%/figures.c %D%/figures.h \
	%D%/filter/choice.c %D%/filter/choice.h \
	%D%/filter/chronicle.c %D%/filter/chronicle.h \
	%D%/filter/filter.c %D%/filter/filter.h \
	%D%/filter/history.c %D%/filter/history.h \
	%D%/filter/series.c %D%/filter/series.h \
	%D%/filter/tally.c %D%/filter/tally.h \
	%D%/forget.c \
	%D%/forks.c \
	%D%/graph/atlas.c %D%/graph/atlas.h \
	%D%/graph/chains.c %D%/graph/chains.h \
	%D%/graph/difference.c \
	%D%/graph/dominators.c %D%/graph/dominators.h \
	%D%/graph/findings.c %D%/graph/findings.h \
	%D%/graph/graph.c %D%/graph/graph.h \
	%D%/graph/hits.c \
	%D%/graph/holders.c \
	%D%/graph/leaks.c \
	%D%/graph/paths.c %D%/graph/paths.h \
	%D%/graph/roots.c \
	%D%/heap.c \
	%D%/heap_pages.c %D%/heap_pages.h \
	%D%/hiding.c %D%/hiding.h \
	%D%/image.c %D%/image.h \
	%D%/inquiry.c %D%/inquiry.h \
	%D%/mapped.c \
	%D%/mappings.c %D%/mappings.h \
	%D%/news.c \
	%D%/notes.c \
	%D%/observer.h \
	%D%/phases.c \
	%D%/pointers.c %D%/pointers.h \
	%D%/pools.c %D%/pools.h \
	%D%/probe.c %D%/probe.h \
	%D%/process.c %D%/process.h \
	%D%/ranking.c %D%/ranking.h \
	%D%/residue.c %D%/residue.h \
	%D%/run.c %D%/run.h \
	%D%/runtimes.c %D%/runtimes.h \
	%D%/sieve.h \
	%D%/snapshot.c \
	%D%/stack_filter.c %D%/stack_filter.h \
	%D%/stacks.c %D%/stacks.h \
	%D%/territory.c %D%/territory.h \
	%D%/threads.c \
	%D%/timeline.c %D%/timeline.h
