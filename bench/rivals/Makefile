MODULES = rival_sweeps
EXTENSION = rival_sweeps
DATA = rival_sweeps--1.0.sql

PG_CONFIG ?= pg_config
PGXS := $(shell "$(PG_CONFIG)" --pgxs)
include $(PGXS)
