# Two kinds of target live here. The project's own, in scripts/make/*.mk, build
# their servers themselves. Any other goes to PGXS and needs only a PG_CONFIG.

# Empty, except in a PGXS build outside the source folder.
SOURCE := $(filter-out ./,$(dir $(lastword $(MAKEFILE_LIST))))

PROJECT_GOALS :=
include $(wildcard $(SOURCE)scripts/make/*.mk)
.PHONY: $(PROJECT_GOALS)

ifneq ($(filter-out $(PROJECT_GOALS),$(or $(MAKECMDGOALS),all)),)
include $(SOURCE)scripts/make/extension.pgxs
.DEFAULT_GOAL := all
else
# They share build folders, and each uses every core by itself.
.NOTPARALLEL:
endif
