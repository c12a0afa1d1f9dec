# For check-world.sh, in its copy of PostgreSQL's tree: a target for each folder
# in SUITES, which prints a verdict and keeps the logs of a failure in ../out.

FOLDERS := $(foreach suite,$(SUITES),$(firstword $(subst /t/, ,$(suite))))
files = $(patsubst $@/%,%,$(filter $@/t/%,$(SUITES)))
log = ../out/$(subst /,-,$@)

export TEMP_CONFIG = $(abspath ../$(if $(filter %/recovery,$@),recovery,all).conf)

.PHONY: all $(FOLDERS)
all: $(FOLDERS)

$(sort $(FOLDERS)):
	@start=$$(date +%s) verdict=ok; \
	if ! $(MAKE) -C $@ check NO_TEMP_INSTALL=1 PROVE_TESTS='$(files)' >$(log).log 2>&1; then \
		verdict=FAILED; mkdir $(log); tail -n 20 $(log).log | sed 's/^/  | /'; \
		find $@ \( -name log -o -name regression.diffs \) -prune -exec cp -r -t $(log) {} +; \
	elif grep -q '^Result: NOTESTS' $(log).log && ! grep -q 'tests passed' $(log).log; then verdict=skipped; fi; \
	rm -rf $@/tmp_check; printf '%-8s %4d s  %s\n' $$verdict $$(($$(date +%s) - start)) $@
