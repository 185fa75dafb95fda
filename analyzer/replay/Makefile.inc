libanalyzer_a_SOURCES += \
	%D%/accounts.h \
	%D%/allocations.c \
	%D%/allocators.c %D%/allocators.h \
	%D%/block_changes.c \
	%D%/completeness.c \
	%D%/dictionary.c \
	%D%/earlier.c %D%/earlier.h \
	%D%/events.c \
	%D%/exemptions.c \
	%D%/forget.c \
	%D%/forget_phases.c \
	%D%/forks.c %D%/forks.h \
	%D%/frames.c %D%/frames.h \
	%D%/image.c %D%/image.h \
	%D%/joins.c \
	%D%/keyframe.h \
	%D%/keyframe_check.c \
	%D%/keyframe_layout.c \
	%D%/keyframe_memory.c \
	%D%/keyframe_read.c \
	%D%/keyframe_write.c \
	%D%/locals.c %D%/locals.h \
	%D%/mapped.c \
	%D%/marks.c \
	%D%/memory_map.c %D%/memory_map.h \
	%D%/notes.c \
	%D%/occupancy.c %D%/occupancy.h \
	%D%/phase_shares.c %D%/phase_shares.h \
	%D%/phases.c \
	%D%/pointers.c %D%/pointers.h \
	%D%/pools.c \
	%D%/python_objects.c %D%/python_objects.h \
	%D%/read_ahead.c \
	%D%/replay.c %D%/replay.h \
	%D%/replay_state.h \
	%D%/resident.c %D%/resident.h \
	%D%/residue.c %D%/residue.h \
	%D%/runtimes.c \
	%D%/scans.c \
	%D%/shorten.c \
	%D%/snapshot.c
