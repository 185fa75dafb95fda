EXAMPLE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/examples $(JSON_CFLAGS) $(CRYPTO_CFLAGS)
EXAMPLE_LIBS = %D%/snapshot/libmodel.a $(JSON_LIBS)

noinst_LIBRARIES += %D%/snapshot/libmodel.a
noinst_PROGRAMS += %D%/snapshot/snapshot %D%/actor/actor %D%/workers/workers

examples_snapshot_libmodel_a_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_snapshot_libmodel_a_SOURCES = \
	%D%/snapshot/model/fixture.c %D%/snapshot/model/inputs.c %D%/snapshot/model/line.c \
	%D%/snapshot/model/pages.c %D%/snapshot/model/payload.c %D%/snapshot/model/snapshot.c \
	%D%/snapshot/model/variant.c %D%/snapshot/model/variant_fixed.c \
	%D%/snapshot/model/variant_retaining.c

examples_snapshot_snapshot_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_snapshot_snapshot_LDADD = $(EXAMPLE_LIBS) $(CRYPTO_LIBS)
examples_snapshot_snapshot_SOURCES = \
	%D%/snapshot/main.c %D%/snapshot/options.c %D%/snapshot/output.c %D%/snapshot/scenario.c

examples_actor_actor_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_actor_actor_LDADD = $(EXAMPLE_LIBS)
examples_actor_actor_SOURCES = %D%/actor/main.c %D%/actor/actor.c %D%/actor/mailbox.c

examples_workers_workers_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_workers_workers_LDADD = $(JSON_LIBS)
examples_workers_workers_SOURCES = %D%/workers/main.c %D%/workers/job.c %D%/workers/worker.c

EXTRA_DIST += $(srcdir)/%D%/*/*.h $(srcdir)/%D%/snapshot/model/*.h %D%/snapshot/policy.json \
	%D%/snapshot/suite.json %D%/workers/costs.jq %D%/workers/measure %D%/recipes \
	$(srcdir)/%D%/search/*.cpp %D%/search/fix.patch %D%/wiki %D%/catalog %D%/features %D%/login \
	%D%/visits
