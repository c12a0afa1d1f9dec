# The commit part's own checks. See docs/trust.md.

PROJECT_GOALS += check-spin check-threads commit-instructions

check-spin:
	@scripts/check-spin.sh

check-threads:
	@SEED='$(or $(SEED),1)' scripts/check-threads.sh

commit-instructions: stock-server
	@scripts/build.sh pg
	@scripts/callgrind.sh switches
