# The shim is a plain shared object with no versions to manage, so it is built without libtool.
shimexecdir = $(libdir)
shimexec_PROGRAMS = libheapsake.so libheapsake-lsan.so

libheapsake_lsan_so_SOURCES = shim/lsan.c
libheapsake_lsan_so_CFLAGS = $(AM_CFLAGS) -fPIC
libheapsake_lsan_so_LDFLAGS = -shared -Wl,-soname,libheapsake-lsan.so

SHIM_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/shim -I$(srcdir)/shim/arch/$(ARCH)
libheapsake_so_CPPFLAGS = $(SHIM_CPPFLAGS)
# Without the builtins the compiler cannot turn one hook's body into a call to another. Unwind tables
# let an exception pass through operator new, and the general unwinder start inside the shim.
libheapsake_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -fasynchronous-unwind-tables \
	-fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free -fno-plt \
	-ftls-model=initial-exec
# Lazy binding would spill every vector register onto what may be a tiny stack. `attach` calls the
# entry point, and knows a loaded copy by its build-id.
libheapsake_so_LDFLAGS = -shared -Wl,-soname,libheapsake.so -Wl,-z,now -Wl,-z,defs \
	-Wl,-z,initfirst -Wl,-z,nodelete -Wl,--as-needed -Wl,-Bsymbolic-functions \
	-Wl,-e,attach_serve -Wl,--build-id
if AARCH64
ARCH_SOURCES = shim/arch/common.h shim/arch/aarch64/arch.h shim/arch/aarch64/code.h \
	shim/arch/aarch64/registers.S
ARCH_SEARCH = shim/scan/aarch64/search.c
else
ARCH_SOURCES = shim/arch/common.h shim/arch/x86_64/arch.h shim/arch/x86_64/code.h \
	shim/arch/x86_64/registers.S
ARCH_SEARCH = shim/scan/x86_64/search.c
endif
libheapsake_so_SOURCES = $(ARCH_SOURCES) $(ARCH_SEARCH) \
	include/format/attach.h \
	include/format/broker.h \
	include/format/clock.h \
	include/format/hash.h \
	include/format/note.h \
	include/format/packed.h \
	include/format/path_pattern.h \
	include/format/record.h \
	include/format/spool.h \
	include/format/trace.h \
	include/format/varint.h \
	shim/base/cache.c shim/base/cache.h \
	shim/base/clock.c shim/base/clock.h \
	shim/base/glibc.c shim/base/glibc.h \
	shim/base/host.c shim/base/host.h \
	shim/base/lookup.c shim/base/lookup.h \
	shim/base/memory.c shim/base/memory.h \
	shim/base/output.c \
	shim/base/output.h \
	shim/base/pool.h \
	shim/base/proc.c shim/base/proc.h \
	shim/base/rebind.c shim/base/rebind.h \
	shim/base/sys.h \
	shim/base/text.h \
	shim/hooks/api.c shim/hooks/api.h \
	shim/hooks/attach.c \
	shim/hooks/audit.c shim/hooks/audit.h \
	shim/hooks/children.c shim/hooks/children.h \
	shim/hooks/entry.c shim/hooks/entry.h \
	shim/hooks/entry_points.h \
	shim/hooks/exec.c \
	shim/hooks/exemptions.c shim/hooks/exemptions.h \
	shim/hooks/exit.c shim/hooks/exit.h \
	shim/hooks/extras.c \
	shim/hooks/fork.c \
	shim/hooks/heap.c shim/hooks/heap.h \
	shim/hooks/checkpoint_request.c shim/hooks/checkpoint_request.h \
	shim/hooks/mappings.c \
	shim/hooks/new.c \
	shim/hooks/real.c shim/hooks/real.h \
	shim/hooks/redirect.c shim/hooks/redirect.h \
	shim/hooks/scheduled.c shim/hooks/scheduled.h \
	shim/hooks/sleeps.c \
	shim/hooks/startup.c shim/hooks/startup.h \
	shim/hooks/syscalls.c \
	shim/hooks/threads.c \
	shim/scan/checkpoint.c shim/scan/checkpoint.h \
	shim/scan/frames.c shim/scan/frames.h \
	shim/scan/kernel.c shim/scan/kernel.h \
	shim/scan/pages.c shim/scan/pages.h \
	shim/scan/parking.c shim/scan/parking.h \
	shim/scan/python_names.c shim/scan/python_names.h \
	shim/scan/python_objects.c shim/scan/python_objects.h \
	shim/scan/python_variables.c shim/scan/python_variables.h \
	shim/scan/read_only.c shim/scan/read_only.h \
	shim/scan/regions.c shim/scan/regions.h \
	shim/scan/resident.c shim/scan/resident.h \
	shim/scan/schedule.c shim/scan/schedule.h \
	shim/scan/search.c shim/scan/search.h \
	shim/scan/sentinels.c shim/scan/sentinels.h \
	shim/scan/slack.c shim/scan/slack.h \
	shim/scan/classify.c shim/scan/classify.h \
	shim/scan/spans.h \
	shim/scan/sweep.c shim/scan/sweep.h \
	shim/scan/variables.c shim/scan/variables.h \
	shim/scan/vtables.c shim/scan/vtables.h \
	shim/scan/waits.c shim/scan/waits.h \
	shim/scan/world.c shim/scan/world.h \
	shim/scan/zero.c shim/scan/zero.h \
	shim/unwind/cfi.c shim/unwind/cfi.h \
	shim/unwind/cursor.c shim/unwind/cursor.h \
	shim/unwind/dwarf.h \
	shim/unwind/executable.c shim/unwind/executable.h \
	shim/unwind/expression.c shim/unwind/expression.h \
	shim/unwind/frame.c shim/unwind/frame.h \
	shim/unwind/guess.c shim/unwind/guess.h \
	shim/unwind/python.c shim/unwind/python.h \
	shim/unwind/python_frames.c shim/unwind/python_frames.h \
	shim/unwind/python_lines.c shim/unwind/python_lines.h \
	shim/unwind/python_memory.c shim/unwind/python_memory.h \
	shim/unwind/python_versions.c shim/unwind/python_versions.h \
	shim/unwind/reader.h \
	shim/unwind/stack_cache.c shim/unwind/stack_cache.h \
	shim/unwind/rule.c shim/unwind/rule.h \
	shim/unwind/walker.c shim/unwind/walker.h \
	shim/writer/broker.c shim/writer/broker.h \
	shim/writer/chunks.c shim/writer/chunks.h \
	shim/writer/image.c shim/writer/image.h \
	shim/writer/jit_frames.c shim/writer/jit_frames.h \
	shim/writer/lane.c shim/writer/lane.h \
	shim/writer/modules.c shim/writer/modules.h \
	shim/writer/named_frames.c shim/writer/named_frames.h \
	shim/writer/notes.c shim/writer/notes.h \
	shim/writer/perf_map.c shim/writer/perf_map.h \
	shim/writer/perf_names.c shim/writer/perf_names.h \
	shim/writer/python_join.c shim/writer/python_join.h \
	shim/writer/python_stacks.c shim/writer/python_stacks.h \
	shim/writer/sampler.c shim/writer/sampler.h \
	shim/writer/stacks.c shim/writer/stacks.h \
	shim/writer/thread.c shim/writer/thread.h \
	shim/writer/thread_stacks.c shim/writer/thread_stacks.h \
	shim/writer/wanted.c shim/writer/wanted.h
