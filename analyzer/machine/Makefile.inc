libanalyzer_a_SOURCES += \
	%D%/decoder.h \
	%D%/instruction.h \
	%D%/machine.c %D%/machine.h

if WITH_CAPSTONE
libanalyzer_a_SOURCES += %D%/aarch64.c %D%/decoder.c %D%/translation.h %D%/x86_64.c
else
libanalyzer_a_SOURCES += %D%/decoder_missing.c
endif
