MODULES = test_report
EXTENSION = test_report
DATA = test_report--1.0.sql
PG_CPPFLAGS = -I../../../src

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

test_report.o: $(wildcard ../../../src/*.h ../../../src/*/*.[ch])
