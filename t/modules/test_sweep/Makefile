MODULE_big = test_sweep
OBJS = audit.o meddle.o probe.o
EXTENSION = test_sweep
DATA = test_sweep--1.0.sql
PG_CPPFLAGS = -I../../../src -I../../include

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

$(OBJS): $(wildcard *.h ../../include/*.h ../../../src/*.h ../../../src/*/*.h)
