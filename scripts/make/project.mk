# Servers, the local cluster, the demo and the tests. See docs/contributing.md.

PG_MAJOR ?= 18
export PG_MAJOR

# The build that the check-* targets run on: test, pg or stock.
FLAVOR ?= test
CHECKED = build/$(FLAVOR)$(PG_MAJOR)/bin/pg_config

PROJECT_GOALS += server stock-server test-server series-edit series-export demo start psql stop \
	test test-all lint format check-unit check-regress check-tap check-core checked-server

server:
	@scripts/build.sh pg
	@scripts/build-bench.sh

stock-server:
	@scripts/build.sh stock

test-server:
	@scripts/build.sh test

series-edit series-export:
	@scripts/series.sh $(@:series-%=%)

demo:
	@scripts/demo.sh

start psql stop:
	@scripts/cluster.sh $@

test:
	@scripts/test.sh

test-all:
	@scripts/test-all.sh

lint:
	@scripts/lint.sh $(FILES)

format:
	@scripts/lint.sh --format $(FILES)

check-unit:
	@scripts/check-unit.sh

checked-server:
	@scripts/build.sh $(FLAVOR)

check-regress check-tap check-core: checked-server
	@scripts/check-server.sh $(@:check-%=%) $(CHECKED) $(TESTS)
