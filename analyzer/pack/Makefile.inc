libanalyzer_a_SOURCES += \
	%D%/ordinals.c %D%/ordinals.h %D%/output.c %D%/output.h %D%/packer.c %D%/packer.h
