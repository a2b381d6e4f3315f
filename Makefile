# The front door. CMake and Ninja do the work, and the tools land in build/bin.
#
#   make                build the library and the tools
#   make test           build and run the tests
#   make test-python    build the Python package in the build folder, and test it with its examples
#   make test-sanitize  run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
#   make test-threads   run those of threaded code under ThreadSanitizer
#   make fuzz           fuzz each parser for FUZZ_SECONDS, 60 by default; FUZZ_TARGETS="arpa egs" chooses some
#   make demo           train a small recogniser and transcribe with it
#   make test-oracle    compare the tools with Kaldi's binaries
#   make test-accuracy  train short versions of the AN4 recipes, and compare their word error rates with the recorded ones
#   make bench          time the tools beside Kaldi's, Vosk and PyTorch
#   make bench-python   time the Python package beside the tools, and its server
#   make gpu-check      make build/gpu-check, a folder that tests and times the CUDA back end on a machine with a GPU
#   make install        copy the tools, the library and the recipes to PREFIX, /usr/local by default
#   make package        make Debian packages in the build folder
#   make wheel          make a Python wheel that needs nothing else, in build/wheel
#   make test-packages  install that wheel and the Debian package in a minimal Debian, and train and transcribe there; needs root
#   make arm64          cross-compile the library, the tools and a wheel for ARM64, in build/arm64
#   make test-arm64     run the library's tests and a transcription with those under qemu
#   make docs           write docs/components.md and docs/tools.md, which "make test" checks
#   make lint           check format, static analysis, scripts and layers; FILES="a.cc b.sh" checks only those
#   make format         rewrite the sources in the project's format
#   make clean          remove the build folder
#
# All but "make", "make install", "make docs" and "make clean" first install the Debian or Ubuntu packages that they
# lack (tools/packages.txt). DOPPIO_INSTALL=no turns that off. CMAKE_FLAGS goes to CMake, and JOBS limits the parallel jobs.

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 60

CONFIGURE = cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS) --target
WITH_KALDI = DOPPIO_KALDI_BIN=$$(tools/install-kaldi.sh) && export DOPPIO_KALDI_BIN &&
PYTHON = $$(tools/install-python.sh python tests/python/requirements.txt)/python
WITH_PYTHON = -DDOPPIO_PYTHON=$(PYTHON)
SANITIZED = cmake -S . -G Ninja -DCMAKE_C_COMPILER=clang-14 -DCMAKE_CXX_COMPILER=clang++-14 -DDOPPIO_CUDA=OFF -DDOPPIO_MPI=OFF
export DOPPIO_BIN = $(abspath $(BUILD))/bin

.PHONY: all install package test test-sanitize test-threads fuzz docs demo test-oracle test-accuracy bench gpu-check lint format clean
.PHONY: test-python bench-python wheel test-packages arm64 test-arm64
.NOTPARALLEL:

all:
	$(CONFIGURE)
	$(COMPILE) tools gpu

test:
	@tools/install-packages.sh build test
	$(CONFIGURE)
	$(COMPILE) all
	tools/run-tests.sh $(BUILD) unit $(JOBS)
	tools/generate-docs.sh --check $(BUILD)/bin
	tools/check-install.sh $(BUILD)

test-python:
	@tools/install-packages.sh build test python
	$(CONFIGURE) $(WITH_PYTHON)
	$(COMPILE) tools python
	tools/test-python.sh $(BUILD)

test-sanitize:
	@tools/install-packages.sh build test sanitize
	$(SANITIZED) -B $(BUILD)/address -DDOPPIO_SANITIZE=address $(CMAKE_FLAGS)
	cmake --build $(BUILD)/address --parallel $(JOBS)
	tools/run-sanitized.sh $(BUILD)/address $(JOBS)

test-threads:
	@tools/install-packages.sh build test sanitize
	$(SANITIZED) -B $(BUILD)/thread -DDOPPIO_SANITIZE=thread $(CMAKE_FLAGS)
	cmake --build $(BUILD)/thread --parallel $(JOBS) --target threads-test
	tools/run-sanitized.sh $(BUILD)/thread $(JOBS)

fuzz:
	@tools/install-packages.sh build sanitize
	$(SANITIZED) -B $(BUILD)/address -DDOPPIO_SANITIZE=address $(CMAKE_FLAGS)
	cmake --build $(BUILD)/address --parallel $(JOBS) --target fuzzer
	tools/fuzz.sh $(BUILD)/address $(FUZZ_SECONDS) $(FUZZ_TARGETS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

package:
	@tools/install-packages.sh build package
	$(CONFIGURE)
	$(COMPILE) tools gpu
	cd $(BUILD) && cpack

wheel:
	@tools/install-packages.sh build python wheel
	JOBS=$(JOBS) tools/wheel/make.sh $(BUILD)/wheel

test-packages: wheel package
	@tools/install-packages.sh test minimal
	tests/packages/run.sh $(BUILD)

arm64:
	@tools/install-packages.sh build python wheel arm64
	tools/arm64/make-root.sh $(BUILD)/arm64/root
	JOBS=$(JOBS) tools/wheel/make.sh $(BUILD)/arm64 $(BUILD)/arm64/root
	cmake --build $(BUILD)/arm64/build --parallel $(JOBS) --target tools

test-arm64: arm64
	@tools/install-packages.sh test
	JOBS=$(JOBS) tools/arm64/test.sh $(BUILD)/arm64

docs: all
	tools/generate-docs.sh $(BUILD)/bin

demo:
	@tools/install-packages.sh build
	$(CONFIGURE)
	$(COMPILE) tools gpu
	egs/prompts/s5/fit.sh

test-oracle:
	@tools/install-packages.sh build test oracle
	$(CONFIGURE)
	$(COMPILE) oracle-test
	$(WITH_KALDI) tools/run-tests.sh $(BUILD) oracle $(JOBS)

test-accuracy:
	@tools/install-packages.sh build test
	$(CONFIGURE)
	$(COMPILE) tools
	tests/accuracy/run.sh --jobs $(JOBS)

bench:
	@tools/install-packages.sh build bench
	$(CONFIGURE)
	$(COMPILE) tools peak-flops time-planner time-streams
	$(WITH_KALDI) bench/run.sh

bench-python:
	@tools/install-packages.sh build python
	$(CONFIGURE) $(WITH_PYTHON)
	$(COMPILE) tools python
	PYTHONPATH=$(abspath $(BUILD))/python $(PYTHON) -B bench/from_python.py $(BENCH_FLAGS)

gpu-check:
	@tools/install-packages.sh build bench
	$(CONFIGURE)
	$(COMPILE) gpu time-gpu cudamatrix-test chain-test gpu-test nnet3-test
	bench/gpu/make-folder.sh $(BUILD)

lint:
	@tools/install-packages.sh build lint python
	$(CONFIGURE) $(WITH_PYTHON)
	JOBS=$(JOBS) BUILD=$(BUILD) tools/lint.sh $(FILES)

format:
	@tools/install-packages.sh lint
	tools/lint.sh --format $(FILES)

clean:
	rm -rf $(BUILD)
