EXAMPLE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/examples $(JSON_CFLAGS) $(CRYPTO_CFLAGS)
EXAMPLE_LIBS = examples/snapshot/libmodel.a $(JSON_LIBS)

noinst_LIBRARIES += examples/snapshot/libmodel.a
examples_snapshot_libmodel_a_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_snapshot_libmodel_a_SOURCES = \
	examples/snapshot/model/checked.h \
	examples/snapshot/model/fixture.c examples/snapshot/model/fixture.h \
	examples/snapshot/model/inputs.c examples/snapshot/model/inputs.h \
	examples/snapshot/model/line.c examples/snapshot/model/line.h \
	examples/snapshot/model/pages.c examples/snapshot/model/pages.h \
	examples/snapshot/model/payload.c examples/snapshot/model/payload.h \
	examples/snapshot/model/snapshot.c examples/snapshot/model/snapshot.h \
	examples/snapshot/model/variant.c examples/snapshot/model/variant.h \
	examples/snapshot/model/variant_fixed.c \
	examples/snapshot/model/variant_retaining.c

noinst_PROGRAMS += examples/snapshot/snapshot
examples_snapshot_snapshot_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_snapshot_snapshot_LDADD = $(EXAMPLE_LIBS) $(CRYPTO_LIBS)
examples_snapshot_snapshot_SOURCES = \
	examples/snapshot/main.c \
	examples/snapshot/options.c examples/snapshot/options.h \
	examples/snapshot/output.c examples/snapshot/output.h \
	examples/snapshot/scenario.c examples/snapshot/scenario.h

noinst_PROGRAMS += examples/actor/actor
examples_actor_actor_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_actor_actor_LDADD = $(EXAMPLE_LIBS)
examples_actor_actor_SOURCES = \
	examples/actor/main.c \
	examples/actor/actor.c examples/actor/actor.h \
	examples/actor/mailbox.c examples/actor/mailbox.h

noinst_PROGRAMS += examples/workers/workers
examples_workers_workers_CPPFLAGS = $(EXAMPLE_CPPFLAGS)
examples_workers_workers_LDADD = $(JSON_LIBS)
examples_workers_workers_SOURCES = \
	examples/workers/main.c \
	examples/workers/job.c examples/workers/job.h \
	examples/workers/worker.c examples/workers/worker.h

EXTRA_DIST += examples/snapshot/policy.json examples/snapshot/suite.json \
	examples/workers/costs.jq examples/workers/measure examples/recipes
