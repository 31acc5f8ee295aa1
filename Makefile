# "make", "make install", "make installcheck" and "make prove_installcheck"
# are plain PGXS, against PG_CONFIG.  The goals in SETUP_GOALS bring their own
# server instead, and must work where there is no pg_config; each runs the
# script of its name.

SETUP_GOALS = bench deb deb-extension demo dist lint psql server test \
	test-full test-lwlock test-numa test-packages test-release test-stock

ifneq ($(filter $(SETUP_GOALS),$(MAKECMDGOALS)),)

.PHONY: $(SETUP_GOALS)
.NOTPARALLEL:
$(SETUP_GOALS):
	@scripts/$@

else

MODULE_big = clocksweep_batch
OBJS = $(patsubst $(srcdir)/%.c,%.o,$(sort $(wildcard $(srcdir)/src/*.c $(srcdir)/src/*/*.c)))
PGFILEDESC = "clocksweep_batch - watch the clock sweep, and batch its ticks"

EXTENSION = clocksweep_batch
DATA = $(notdir $(wildcard $(srcdir)/clocksweep_batch--*.sql))

REGRESS = interface messages preloaded batched forecast writer
PGTAP_REGRESS = pgtap_schema pgtap_privileges pgtap_sizing
EXTRA_CLEAN = .build-config

# Ours, below, also says what was skipped.
NO_INSTALLCHECK = 1

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
ifeq ($(PGXS),)
$(error could not run "$(PG_CONFIG)": set PG_CONFIG, or try "make demo")
endif

# "make install" often runs without the variables and the environment of the
# build, under sudo for one, so it takes its defaults from .build-config.
ifneq ($(filter install install-%,$(MAKECMDGOALS)),)
built = $(shell sed -n 's/^$(1)=//p' .build-config 2>/dev/null)
COPT ?= $(call built,COPT)
endif

PKG_CONFIG ?= pkg-config
pkg_config_numa = $(shell $(PKG_CONFIG) $(1) numa 2>/dev/null)
LIBNUMA ?= $(or $(call built,LIBNUMA),$(if $(call pkg_config_numa,--libs),yes,no))
ifeq ($(LIBNUMA),yes)
NUMA_CPPFLAGS := $(or $(call built,NUMA_CPPFLAGS),-DCSB_USE_LIBNUMA $(call pkg_config_numa,--cflags))
NUMA_LIBS := $(or $(call built,NUMA_LIBS),$(call pkg_config_numa,--libs),-lnuma)
else ifneq ($(LIBNUMA),no)
$(error LIBNUMA must be yes or no, not "$(LIBNUMA)")
endif

# The server must find the libnuma that we linked with, or it will not start.
NUMA_RPATH = $(patsubst -L%,-Xlinker -rpath=%,$(filter -L%,$(NUMA_LIBS)))

# These add to what the command line gives.  CPPFLAGS given there displace the
# server's own -D_GNU_SOURCE.
override PG_CPPFLAGS += -I$(srcdir)/src -D_GNU_SOURCE $(NUMA_CPPFLAGS)
override SHLIB_LINK += -lm $(NUMA_LIBS) $(NUMA_RPATH)

# If a function of the server's has gone or changed, fail now, not at its start.
override PG_CFLAGS += -Werror=implicit-function-declaration -Werror=incompatible-pointer-types

# PGXS would look for the server's headers under the new prefix.
ifdef prefix
override includedir_server := $(shell "$(PG_CONFIG)" --includedir-server)
endif

include $(PGXS)

define BUILD_CONFIG :=
SERVER=$(shell LC_ALL=C "$(PG_CONFIG)" | cksum)
COPT=$(COPT)
OBJS=$(OBJS)
LIBNUMA=$(LIBNUMA)
NUMA_CPPFLAGS=$(NUMA_CPPFLAGS)
NUMA_LIBS=$(NUMA_LIBS)
endef

# Any change of the configuration rebuilds all; without one, nothing is written.
$(OBJS) $(OBJS:.o=.bc): $(wildcard $(srcdir)/src/*.h $(srcdir)/src/*/*.h) .build-config
ifneq ($(strip $(BUILD_CONFIG)),$(strip $(shell cat .build-config 2>/dev/null)))
.PHONY: .build-config
endif

# 15.0 lacks InitMaterializedSRF(), so preloading would keep that server down.
.build-config: export BUILD_CONFIG := $(BUILD_CONFIG)
.build-config:
ifneq ($(PORTNAME),linux)
	$(error clocksweep_batch needs Linux, but this PostgreSQL is for $(PORTNAME))
else ifeq ($(wildcard $(srcdir)/patches/$(MAJORVERSION)),)
	$(error PostgreSQL $(MAJORVERSION) is not supported; see "Porting" in docs/design.md)
else ifeq ($(VERSION_NUM),150000)
	$(error PostgreSQL $(VERSION) is not supported; update it to 15.1 or later)
else ifeq ($(wildcard $(includedir_server)/postgres.h),)
	$(error $(includedir_server) has no server headers; install the development package of PostgreSQL $(MAJORVERSION))
endif
	@$(MKDIR_P) $(sort $(dir $(OBJS)))
	@printf '%s\n' "$$BUILD_CONFIG" >$@

all: mention-patch
mention-patch: $(shlib)
	@grep -q BUFFER_SWEEP_API_VERSION '$(includedir_server)/storage/buf_internals.h' || \
	  echo 'This server is unpatched: the views work, but batching needs the patch in patches/$(MAJORVERSION)/.'

HAVE_PGTAP = $(wildcard $(datadir)/extension/pgtap.control)
REGRESS += $(if $(HAVE_PGTAP),$(PGTAP_REGRESS))

installcheck: $(if $(TAP_TESTS),prove_installcheck)
	$(pg_regress_installcheck) $(REGRESS_OPTS) $(REGRESS)
	@grep -hs '^Skipping ' $(REGRESS:%=results/%.out) || true
	@test -n '$(HAVE_PGTAP)' || echo 'Skipping $(PGTAP_REGRESS): this server has no pgTAP.'

# The TAP tests start their own clusters of the installed server.
PG_PROVE_FLAGS += -I t/lib --directives --ext .pl
PROVE_TESTS ?= $(shell cat $(srcdir)/t/schedule)
export enable_injection_points
prove_installcheck:
	$(prove_installcheck)

.PHONY: mention-patch prove_installcheck

endif
