# Two kinds of target live here. The project's own, in scripts/make/*.mk, build
# their servers themselves. Any other goes to PGXS and needs only a PG_CONFIG.

PROJECT_GOALS :=
include $(wildcard scripts/make/*.mk)
.PHONY: $(PROJECT_GOALS)

ifneq ($(filter-out $(PROJECT_GOALS),$(or $(MAKECMDGOALS),all)),)
include scripts/make/extension.pgxs
.DEFAULT_GOAL := all
else
# They share build folders, and each uses every core by itself.
.NOTPARALLEL:
endif
