# "make", "make install" and "make installcheck" are plain PGXS, against
# PG_CONFIG.  The goals in SETUP_GOALS bring their own server instead, and
# must work where there is no pg_config; each runs the script of its name.

SETUP_GOALS = bench deb demo dist lint psql server \
	test test-full test-lwlock test-numa test-packages test-release

ifneq ($(filter $(SETUP_GOALS),$(MAKECMDGOALS)),)

.PHONY: $(SETUP_GOALS)
.NOTPARALLEL:
$(SETUP_GOALS):
	@scripts/$@

else

MODULE_big = clocksweep_batch
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c)))
PGFILEDESC = "clocksweep_batch - claim clock sweep ticks in batches"

EXTENSION = clocksweep_batch
DATA = $(wildcard clocksweep_batch--*.sql)

REGRESS = interface messages
PGTAP_REGRESS = pgtap_schema pgtap_privileges pgtap_settings pgtap_sizing
EXTRA_CLEAN = .build-config

LIBNUMA ?= $(shell pkg-config --exists numa && echo yes || echo no)
ifeq ($(LIBNUMA),yes)
PG_CPPFLAGS += -DCSB_USE_LIBNUMA
SHLIB_LINK += -lnuma
else ifneq ($(LIBNUMA),no)
$(error LIBNUMA must be yes or no, not "$(LIBNUMA)")
endif

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
ifeq ($(PGXS),)
$(error could not run "$(PG_CONFIG)": set PG_CONFIG, or try "make demo")
endif
include $(PGXS)

ifneq ($(wildcard $(datadir)/extension/pgtap.control),)
REGRESS += $(PGTAP_REGRESS)
else
installcheck: without-pgtap
without-pgtap:
	@echo "Skipping $(PGTAP_REGRESS): this server has no pgTAP."
endif

$(OBJS) $(OBJS:.o=.bc): $(wildcard src/*.h) .build-config

# Rewritten only when the server or the flags change, which rebuilds all.
.build-config: force
	@test -d patches/$(MAJORVERSION) || { \
	  echo 'PostgreSQL $(MAJORVERSION) is not supported; see "Porting" in docs/design.md.'; \
	  exit 1; } >&2
	@grep -qs BUFFER_SWEEP_API_VERSION '$(includedir_server)/storage/buf_internals.h' || { \
	  echo 'The server headers in $(includedir_server) lack the buffer sweep hook.'; \
	  echo 'In the PostgreSQL $(MAJORVERSION) source tree, run'; \
	  echo "  patch -p1 < '$$PWD/$(wildcard patches/$(MAJORVERSION)/*.patch)'"; \
	  echo 'then install that server and set PG_CONFIG to its pg_config.'; \
	  exit 1; } >&2
	@{ "$(PG_CONFIG)"; echo $(LIBNUMA) $(COPT); } > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

.PHONY: force without-pgtap

endif
