MODULES = sweep_headers
EXTENSION = sweep_headers
DATA = sweep_headers--1.0.sql

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)
