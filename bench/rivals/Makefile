MODULES = rival_sweeps
EXTENSION = rival_sweeps
DATA = rival_sweeps--1.0.sql
PG_CPPFLAGS = -I../../src -I../../t/include

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

rival_sweeps.o: ../../src/buffer.h ../../t/include/headers.h
