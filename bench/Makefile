# pg_waltune_bench.  Targets: all, install, check, clean.
PG_CONFIG ?= pg_config
BUILD_DIR ?= ../build/bench
# ccache writes relative paths into the dependency files, and the targets must match them.
override BUILD_DIR := $(shell realpath --canonicalize-missing --relative-to=. $(BUILD_DIR))
BINDIR ?= $(shell $(PG_CONFIG) --bindir)
# The tool mostly sleeps, so the time to compile it matters more than its speed.
CXXFLAGS ?= -O0

VERSION := $(shell sed -n "s/^default_version *= *'\(.*\)'/\1/p" ../pg_waltune.control)
PG_INCLUDEDIR := $(shell $(PG_CONFIG) --includedir)
PG_LIBDIR := $(shell $(PG_CONFIG) --libdir)
ifeq ($(PG_LIBDIR),)
$(error "$(PG_CONFIG)" does not run; set PG_CONFIG to the pg_config of an installation with libpq)
endif

GMIME_FLAGS := $(patsubst -I%,-isystem%,$(shell pkg-config --cflags-only-I gmime-3.0))
LIBRARIES := -lpq -larchive -lgmime-3.0 -lgobject-2.0 -lglib-2.0

WARNINGS := -Wall -Wextra -Wshadow -Wconversion
COMPILE = $(CXX) -std=c++20 $(WARNINGS) -I. $(CPPFLAGS) $(CXXFLAGS) -MMD -MP
LINK = $(CXX) $(CXXFLAGS) $(LDFLAGS) -L$(PG_LIBDIR)

objects = $(patsubst %.cpp,$(BUILD_DIR)/%.o,$(wildcard $(1:=/*.cpp)))
CLI_OBJECTS := $(call objects,cli)
CORE_OBJECTS := $(call objects,arms plan report results run stats support)
TEST_OBJECTS := $(call objects,tests)
TOOL := $(BUILD_DIR)/bin/pg_waltune_bench
FSYNC_DELAY := $(BUILD_DIR)/fsync_delay.so

.PHONY: all install unit-tests check clean
.DELETE_ON_ERROR:

all: $(TOOL)

$(TOOL): $(CLI_OBJECTS) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES) -Wl,-rpath,'$$ORIGIN/../lib'

$(BUILD_DIR)/unit_tests: $(TEST_OBJECTS) $(CORE_OBJECTS)
	$(LINK) -o $@ $^ $(LIBRARIES) -lgtest_main -lgtest -pthread -Wl,-rpath,$(PG_LIBDIR)

# It is loaded into servers, so it takes none of the tool's flags, such as a sanitizer's.
$(FSYNC_DELAY): fsync_delay/fsync_delay.cpp
	@mkdir -p $(@D)
	$(CXX) -O2 -fno-exceptions -fno-threadsafe-statics $(WARNINGS) -shared -fPIC -Wl,--as-needed -o $@ $< -ldl

$(BUILD_DIR)/%.o: %.cpp
	@mkdir -p $(@D)
	$(COMPILE) $(OWN_FLAGS) -c -o $@ $<

$(BUILD_DIR)/arms/mail.o: OWN_FLAGS = $(GMIME_FLAGS)
$(BUILD_DIR)/run/connection.o: OWN_FLAGS = -I$(PG_INCLUDEDIR)
$(BUILD_DIR)/run/embedded.o: OWN_FLAGS = -DBENCH_VERSION='"$(VERSION)"' -DFSYNC_DELAY_PATH='"$(FSYNC_DELAY)"'
$(BUILD_DIR)/run/embedded.o: $(FSYNC_DELAY) ../pg_waltune.control
$(BUILD_DIR)/run/transactions.o: OWN_FLAGS = -O2
$(BUILD_DIR)/stats/%.o $(BUILD_DIR)/support/%.o $(BUILD_DIR)/results/results.o: OWN_FLAGS = -O1

install: $(TOOL)
	install -D -m 755 $(TOOL) '$(DESTDIR)$(BINDIR)/pg_waltune_bench'

unit-tests: $(BUILD_DIR)/unit_tests

# The end-to-end tests need the patched server, with the extension, behind PG_CONFIG.
# The link gives the tool that server's libpq, as if it were installed.
TESTS ?= $(wildcard tests/t/*.pl)
check: $(TOOL) unit-tests
	@ln -sfn $(PG_LIBDIR) $(BUILD_DIR)/lib
	@BENCH=$(abspath $(TOOL)) UNIT_TESTS=$(abspath $(BUILD_DIR))/unit_tests \
		INSTALLATION=$(abspath $(BINDIR)/..) perl tests/check.pl $(abspath $(TESTS))

clean:
	rm -rf $(BUILD_DIR)

-include $(patsubst %.o,%.d,$(CLI_OBJECTS) $(CORE_OBJECTS) $(TEST_OBJECTS))
