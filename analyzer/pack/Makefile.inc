libanalyzer_a_SOURCES += \
	%D%/packer.c %D%/packer.h
