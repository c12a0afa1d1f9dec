# Checks waltune.advise() against measurements on loop images. See docs/figures.md.

FILE_SYSTEMS ?= ext4 xfs btrfs

PROJECT_GOALS += bench-advice

bench-advice: server
	@for type in $(FILE_SYSTEMS); do scripts/bench-advice.sh $$type $(BENCH_OPTIONS) || exit; done
