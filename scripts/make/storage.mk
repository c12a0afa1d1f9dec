# What an application's tests gain, and the storage part's long test. See docs/figures.md and docs/trust.md.

PROJECT_GOALS += bench-suites soak-truncate

bench-suites:
	@scripts/install-packages.sh suites
	@scripts/build.sh pg
	@/usr/bin/python3 -B suite_bench --bin build/pg$(PG_MAJOR)/bin --downloads build/source $(CASES) $(BENCH_OPTIONS)

soak-truncate: checked-server
	@COUNT='$(or $(COUNT),5000)' SEED='$(SEED)' scripts/check-server.sh tap $(CHECKED) t/storage_differential.pl
