# Each target sets up what it needs, in .venv and build/. `make clean` removes both.
SHELL := /bin/bash
PYTHON ?= python3
VENV := .venv
BUILD := build/release
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PY := $(VENV)/bin/python
PIP := $(PY) -m pip install --quiet --disable-pip-version-check
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
# The real recordings. Tests that need them skip where the folder is missing.
export UNBRAID_DATA ?= $(abspath ../shared/data)

CPP_FILES := $(shell find bench examples include python src tests -name '*.[ch]pp')
BUILD_INPUTS := $(filter include/% python/% src/%,$(CPP_FILES)) $(wildcard cmake/*) \
  CMakeLists.txt python/CMakeLists.txt pyproject.toml
# Prints a list from pyproject.toml, one requirement a line.
requirements = $(PY) -c 'import tomllib; \
  print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")'

.PHONY: demo install test test-cpp test-python sanitize lint format bench reproduce clean
.NOTPARALLEL:
.SILENT: $(addprefix $(VENV)/,.tools .installed .extra-test .extra-lint .extra-bench)

demo: install
	$(VENV)/bin/unbraid demo

install: $(VENV)/.installed

test: test-cpp test-python

test-cpp: install
	tools/require.sh libgtest-dev $(CXX) -E -x c++ -include gtest/gtest.h /dev/null
	cmake -S . -B $(BUILD) -DUNBRAID_TESTS=ON --log-level=WARNING
	cmake --build $(BUILD) --target cpp_tests
	tools/run-cpp-tests.sh $(BUILD)

test-python: $(VENV)/.extra-test
	$(PY) -m pytest -q

sanitize: $(VENV)/.tools
	tools/require.sh libgtest-dev $(CXX) -E -x c++ -include gtest/gtest.h /dev/null
	cmake -S . -B build/sanitize -G Ninja -DUNBRAID_TESTS=ON -DUNBRAID_PRECOMPILE=ON \
	  -DCMAKE_BUILD_TYPE=None \
	  -DCMAKE_CXX_FLAGS="-O1 -fsanitize=address,undefined -fno-sanitize-recover=all" \
	  -DPython_EXECUTABLE=$(CURDIR)/$(PY) --log-level=WARNING
	cmake --build build/sanitize --target cpp_tests
	tools/run-cpp-tests.sh build/sanitize

lint: $(VENV)/.extra-lint
	tools/require.sh clang-format-22 clang-format-22 --version
	tools/require.sh clang-tidy-22 clang-tidy-22 --version
	tools/require.sh libomp-22-dev sh -c 'ls /usr/lib/llvm-22/lib/clang/22/include/omp.h'
	ruff format --check
	ruff check
	cp $(BUILD)/python/_core.pyi python/unbraid/
	mypy
	@clang-format-22 --dry-run --Werror $(CPP_FILES)
	tools/require.sh libgtest-dev $(CXX) -E -x c++ -include gtest/gtest.h /dev/null
	cmake -S . -B $(BUILD) -DUNBRAID_TESTS=ON -DUNBRAID_BENCH=ON --log-level=WARNING
	$(PY) tools/clang_tidy.py $(BUILD) $(JOBS)
	$(PY) tools/check_kernel_symbols.py $(BUILD)

format: $(VENV)/.extra-lint
	tools/require.sh clang-format-22 clang-format-22 --version
	ruff format
	@clang-format-22 -i $(CPP_FILES)

bench: $(VENV)/.extra-bench
	cmake -S . -B $(BUILD) -DUNBRAID_BENCH=ON --log-level=WARNING
	cmake --build $(BUILD) --target cpp_benchmarks
	UNBRAID_BUILD=$(BUILD) $(PY) -m bench $(ARGS)

reproduce: $(VENV)/.extra-bench
	$(PY) -m bench.reproduce $(ARGS)

clean:
	rm -rf $(VENV) build python/unbraid/_core.pyi

$(VENV)/.tools: pyproject.toml
	test -x $(PY) || $(PYTHON) -m venv $(VENV)
	$(call requirements,["build-system"]["requires"]) > $(VENV)/build-requirements.txt
	$(PIP) -r $(VENV)/build-requirements.txt
	cmake -P cmake/version.cmake > /dev/null 2>&1 || $(PIP) 'cmake>=4.4'
	ninja --version > /dev/null 2>&1 || $(PIP) ninja
	touch $@

# The module, the C++ tests and the benchmarks share one build of the library.
$(VENV)/.installed: $(VENV)/.tools $(BUILD_INPUTS)
	echo "Building unbraid; the first time takes a few minutes."
	$(PIP) --no-build-isolation --config-settings build-dir=$(BUILD) \
	  --config-settings cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON --editable .
	touch $@

$(VENV)/.extra-%: $(VENV)/.installed
	$(call requirements,["project"]["optional-dependencies"]["$*"]) > $(VENV)/$*-requirements.txt
	$(PIP) -r $(VENV)/$*-requirements.txt
	touch $@
