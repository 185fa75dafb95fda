libanalyzer_a_SOURCES += \
	%D%/accounts.h \
	%D%/allocations.c \
	%D%/audit.c \
	%D%/block_mask.h \
	%D%/completeness.c %D%/completeness.h \
	%D%/dictionary.c \
	%D%/estimate.c %D%/estimate.h \
	%D%/events.c \
	%D%/forget.c \
	%D%/forks.c \
	%D%/image.c %D%/image.h \
	%D%/mapped.c \
	%D%/memory_map.c %D%/memory_map.h \
	%D%/notes.c \
	%D%/observer.h \
	%D%/phases.c \
	%D%/pointers.c %D%/pointers.h \
	%D%/pools.c %D%/pools.h \
	%D%/residue.c %D%/residue.h \
	%D%/runtimes.c %D%/runtimes.h \
	%D%/snapshot.c \
	%D%/threads.c
