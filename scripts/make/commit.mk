# The commit part's own checks. See docs/commit.md.

PROJECT_GOALS += check-spin commit-instructions

check-spin:
	@scripts/check-spin.sh

commit-instructions: stock-server
	@scripts/build.sh pg
	@scripts/commit-instructions.sh
