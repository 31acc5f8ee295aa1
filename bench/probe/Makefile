MODULES = bench_probe
EXTENSION = bench_probe
DATA = bench_probe--1.0.sql

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)
