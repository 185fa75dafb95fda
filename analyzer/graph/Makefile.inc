libanalyzer_a_SOURCES += \
	%D%/asked.c \
	%D%/branches.c \
	%D%/chains.c \
	%D%/containers.c \
	%D%/cycles.c %D%/cycles.h \
	%D%/depth_first.c %D%/depth_first.h \
	%D%/difference.c \
	%D%/dominators.c \
	%D%/findings.c %D%/findings.h \
	%D%/graph.c %D%/graph.h \
	%D%/growth.c \
	%D%/hits.c \
	%D%/holder_details.c \
	%D%/holders.c %D%/holders.h \
	%D%/kinds.c %D%/kinds.h \
	%D%/leaks.c \
	%D%/members.c %D%/members.h \
	%D%/ownership.c %D%/ownership.h \
	%D%/paths.c %D%/paths.h \
	%D%/retention.c \
	%D%/roots.c \
	%D%/shapes.c %D%/shapes.h \
	%D%/steps.c %D%/steps.h \
	%D%/type_details.c \
	%D%/typing.c %D%/typing.h \
	%D%/typing_owners.c \
	%D%/typing_places.c \
	%D%/typing_pointers.c \
	%D%/typing_python.c %D%/typing_python.h \
	%D%/typing_sites.c \
	%D%/typing_state.h
