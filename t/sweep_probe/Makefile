MODULES = sweep_probe
EXTENSION = sweep_probe
DATA = sweep_probe--1.0.sql
PG_CPPFLAGS = -I../../src

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

sweep_probe.o: $(wildcard ../../src/*.h)
