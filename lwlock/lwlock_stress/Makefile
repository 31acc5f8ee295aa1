MODULES = lwlock_stress
EXTENSION = lwlock_stress
DATA = lwlock_stress--1.0.sql

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)
