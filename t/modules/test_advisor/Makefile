MODULE_big = test_advisor
OBJS = run_models.o run_policy.o run_relations.o run_watcher.o
EXTENSION = test_advisor
DATA = test_advisor--1.0.sql
SHLIB_LINK = -lm
PG_CPPFLAGS = -I../../../src -I../../include

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

$(OBJS): $(wildcard ../../include/*.h ../../../src/*.h ../../../src/*/*.[ch])
