MODULES = faulty_sweep
PG_CPPFLAGS = -I../../../src -I../../include

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

faulty_sweep.o: ../../../src/buffer.h $(wildcard ../../include/*.h)
