libanalyzer_a_SOURCES += \
	%D%/address_table.h \
	%D%/block_index.c %D%/block_index.h \
	%D%/blocks.c %D%/blocks.h \
	%D%/extents.c %D%/extents.h \
	%D%/heap_pages.c %D%/heap_pages.h \
	%D%/mappings.c %D%/mappings.h
