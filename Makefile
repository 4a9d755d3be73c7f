# The front door. CMake and Ninja do the building, and scripts/ the rest.

BUILD ?= build
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 10
SERAC_DEPS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/serac
PYTHON := $(SERAC_DEPS)/venv/bin/python
export SERAC_DEPS

.PHONY: all configure python test-programs demo test test-engines soak fuzz lint format bench bench-publish surface install package clean

all: configure
	@cmake --build $(BUILD)

configure:
	@scripts/deps/build.sh
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING

python:
	@scripts/deps/python.sh

test-programs: python all
	@cmake --build $(BUILD) --target unit serac_python
	@test -f $(BUILD)/sanitized/build.ninja || cmake -S . -B $(BUILD)/sanitized -G Ninja --log-level=WARNING \
		-DSERAC_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG="-Og -g1"
	@cmake --build $(BUILD)/sanitized --target serac_cli unit

demo: all
	@examples/demo.sh $(BUILD)/serac $(BUILD)/demo

test: test-programs
	@$(PYTHON) scripts/run_tests.py "$(BUILD):not engines" "$(BUILD)/sanitized:sanitize and not spark and not engines"

test-engines: python all
	@cmake --build $(BUILD) --target unit serac_python
	@$(PYTHON) scripts/run_tests.py --workers 0 "$(BUILD):engines"

soak:
	@SERAC_SOAK=$(or $(SERAC_SOAK),20) PYTEST_TIMEOUT=0 $(MAKE) --no-print-directory test
	@$(MAKE) --no-print-directory fuzz FUZZ_SECONDS=600

# Builds the fuzz targets with clang, and runs each for FUZZ_SECONDS.
fuzz: python all
	@scripts/deps/debian.sh clang libclang-rt-14-dev
	@SERAC_PROGRAM=$(BUILD)/serac PYTHONPATH=tests $(PYTHON) tests/fuzz/run.py $(FUZZ_SECONDS)

lint: python configure
	@scripts/lint.sh $(BUILD)

format: python
	@scripts/lint.sh --fix

# As in: make bench WORKLOADS="scan load"
bench: python all
	@cmake --build $(BUILD) --target serac_python
	@SERAC_PROGRAM=$(BUILD)/serac PYTHONPATH=tests $(PYTHON) -m bench $(WORKLOADS)

bench-publish: python
	@PYTHONPATH=tests $(PYTHON) -m bench --publish

# After a deliberate addition to the public surface.
surface: python all
	@cmake --build $(BUILD) --target serac_python
	@$(PYTHON) scripts/public_surface.py $(BUILD) >tests/packaging/surface.txt

install: all
	@cmake --install $(BUILD) --prefix $(PREFIX)

package: python all
	@scripts/package.sh $(BUILD) dist

clean:
	rm -rf $(BUILD) dist
