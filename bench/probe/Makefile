MODULES = bench_model bench_probe
EXTENSION = bench_probe
DATA = bench_probe--1.0.sql
PG_CPPFLAGS = -I../../src -I../../t/include

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)

bench_model.o: $(wildcard ../../src/policy/*.h)
bench_probe.o: ../../src/buffer.h ../../t/include/pool.h
