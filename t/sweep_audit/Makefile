MODULES = sweep_audit
PG_CPPFLAGS = -I../../src

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

sweep_audit.o: $(wildcard ../../src/*.h)
