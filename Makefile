# Shortcuts for Debian and Ubuntu, each of which first installs the packages that it lacks.
#
#   make              build the library and the kiln command in build/
#   make run          run the k-means example, on DATA=points.npy with K=10 clusters, or on generated points
#   make model        run MODEL=gpt2, gpt2_train, llama or resnet on INPUT, with WEIGHTS or else fetched ones
#   make test         run the C tests on every device present (ONLY=<regex> picks some), and the Python tests
#   make test-c       or make test-python: just those
#   make test-arm     build for aarch64, and run the C tests on the CPU under qemu
#   make sanitize     run the C tests under AddressSanitizer and UBSan
#   make sanitize-threads  run those that use threads under ThreadSanitizer
#   make skips        fail if the last runs of those skipped a test that tests/skips/allowed.txt does not list
#   make fuzz         fuzz each parser for FUZZ_SECONDS=60, under AddressSanitizer and UBSan
#   make coverage     run the C tests, and report which lines of src/ they reach
#   make lint         check with clang-format, clang-tidy, ruff and mypy
#   make bench        time Kiln beside whichever peers build/venv has; BENCH passes arguments
#                     With NPBENCH=<its checkout>, check and time NPBench's NumPy programs instead
#   make bench-c      time user kernels, replays and a pipeline; with nvcc, beside the driver, CUB and cuBLAS
#   make bench-mpi    time all_reduce beside MPI's own, on RANKS=2 ranks
#   make reference    write the API reference, build/reference.html
#   make abi-baseline rewrite the ABI that the tests hold the library to
#   make install      install under PREFIX
#   make deb          or make wheel: build that package in dist/
#
# Elsewhere, use CMake directly.

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
LLVM ?= 14
ONLY ?= .

BUILD_PACKAGES := gcc libc6-dev zlib1g-dev cmake ninja-build
DEB_PACKAGES := dpkg-dev file
WHEEL_PACKAGES := python3-dev python3-venv
TEST_PACKAGES := $(BUILD_PACKAGES) g++ clang ccache pkg-config libcmocka-dev pocl-opencl-icd opencl-c-headers \
                 libzip-dev libjansson4 libopenblas-dev liblapacke-dev \
                 libopenmpi-dev openmpi-bin libclblast-dev libfftw3-dev locales $(DEB_PACKAGES) $(WHEEL_PACKAGES) abigail-tools
LINT_PACKAGES := $(TEST_PACKAGES) clang-format-$(LLVM) clang-tidy-$(LLVM)
FUZZ_PACKAGES := $(TEST_PACKAGES) libclang-rt-dev
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# $(call need,packages)
define need
@missing=$$(for package in $(1); do \
    dpkg-query -W -f='$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || printf '%s ' $$package; \
done); \
if [ -n "$$missing" ]; then \
    echo "Installing $$missing"; \
    $(SUDO) apt-get update && \
    $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $$missing; \
fi
endef

# $(call compile,folder,CMake flags,targets)
define compile
cmake -S . -B $(1) -G Ninja -DCMAKE_INSTALL_PREFIX=$(PREFIX) $(2) $(CMAKE_FLAGS)
cmake --build $(1) -j $(JOBS) --target $(3)
endef

# The builds share one cache of kernels, since PoCL is slow to compile them, and the wheel reuses the tests' objects.
export CCACHE_DIR ?= $(abspath $(BUILD))/ccache
CCACHE := -DCMAKE_C_COMPILER_LAUNCHER=ccache
TEST_FLAGS := $(CCACHE) -DKILN_TESTS=ON -DKILN_TEST_CACHE=$(abspath $(BUILD))/test-cache
CTEST := ctest -j $(JOBS) -R '$(ONLY)' --output-on-failure --no-tests=error \
         --output-junit ctest.xml --test-output-size-passed 1000000 --test-dir

C_FILES = $(shell find include src cli examples tests $(wildcard bench python/src) -name '*.[ch]')
# Those checks need the CUDA toolkit, and hold no code.
TIDY_FILES = $(filter-out tests/internal/check_cu% tests/internal/check_n%,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = -std=c11 -D_GNU_SOURCE -DKILN_VERSION='"0"' -Iinclude -Isrc -Itests \
             $(if $(filter x86_64,$(shell uname -m)),-DKILN_ISA=avx512 -march=x86-64-v4,-DKILN_ISA=baseline) \
             $(patsubst -I%,-isystem%,$(shell pkg-config --cflags python3 mpi-c))

.PHONY: all run test test-c test-python python bench bench-c bench-mpi sanitize sanitize-threads lint lint-c \
        lint-python coverage format reference abi-baseline install deb wheel clean test-packages lint-packages

all:
	$(call need,$(BUILD_PACKAGES))
	$(call compile,$(BUILD),,kiln kiln_cli kmeans)

run: all
	$(BUILD)/examples/kmeans $(if $(DATA),"$(DATA)" $(K))

MODEL ?= gpt2
HF_ENDPOINT ?= https://huggingface.co
weights_gpt2 := openai-community/gpt2
weights_gpt2_train := $(weights_gpt2)
weights_resnet := timm/resnet18.a1_in1k
WEIGHTS ?= $(addprefix $(BUILD)/models/,$(weights_$(MODEL)))
INPUT ?= $(if $(filter gpt2 llama,$(MODEL)),The most important idea in physics is,$(if $(filter gpt2_train,$(MODEL)),README.md))
WEIGHT_FILES = $(addprefix $(WEIGHTS)/,model.safetensors $(if $(filter gpt2%,$(MODEL)),merges.txt))
model: export INPUT := $(INPUT)
.PHONY: model
model: $(if $(filter file,$(origin WEIGHTS)),$(if $(WEIGHTS),$(WEIGHT_FILES)))
	$(if $(WEIGHTS),,$(error MODEL is gpt2, gpt2_train or resnet, or else llama with WEIGHTS=file.gguf))
	$(if $(INPUT),,$(error resnet needs INPUT=image.npy))
	$(call need,$(BUILD_PACKAGES) libjansson4)
	$(call compile,$(BUILD),,$(MODEL))
	$(BUILD)/examples/$(MODEL) "$(WEIGHTS)" "$$INPUT"

$(BUILD)/models/%:
	$(call need,curl ca-certificates)
	curl --fail --location --create-dirs --output $@.part $(HF_ENDPOINT)/$(*D)/resolve/main/$(*F)
	mv $@.part $@

test-packages:
	$(call need,$(TEST_PACKAGES))
	@locale -a | grep -qx de_DE.utf8 || $(SUDO) localedef -i de_DE -f UTF-8 de_DE.UTF-8

test: test-c test-python

test-c: test-packages
	$(call compile,$(BUILD),$(TEST_FLAGS),all)
	$(CTEST) $(BUILD)

ARM_PACKAGES := $(BUILD_PACKAGES) ccache pkg-config gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
.PHONY: test-arm
test-arm: export KILN_CC := aarch64-linux-gnu-gcc
test-arm: export KILN_TEST_SCALE ?= 0.1
test-arm:
	$(call need,$(ARM_PACKAGES))
	test -e $(BUILD)/arm/root/unpacked || tests/arm/root.sh $(BUILD)/arm/root
	$(call compile,$(BUILD)/arm,$(TEST_FLAGS) --toolchain $(CURDIR)/tests/arm/toolchain.cmake,all)
	$(CTEST) $(BUILD)/arm -E 'opencl|cuda|nvrtc|emulated_gpu|faults|_api$$'

VENV := $(BUILD)/venv
python: test-packages
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	CMAKE_ARGS='$(CCACHE) $(CMAKE_FLAGS)' $(VENV)/bin/pip install --quiet --config-settings=build-dir=$(BUILD)/wheel '.[test,lint]'

test-python: python
	KILN_CACHE_DIR=$(abspath $(BUILD))/test-cache/kiln $(VENV)/bin/pytest -q --junit-xml=$(BUILD)/pytest.xml

REPORTS ?= $(addprefix $(BUILD)/,ctest.xml pytest.xml sanitize/ctest.xml threads/ctest.xml)
.PHONY: skips
skips:
	python3 tests/skips/check.py $(REPORTS)

bench: python
	$(VENV)/bin/python $(if $(NPBENCH),bench/unchanged.py '$(NPBENCH)',bench/run.py) $(BENCH)

NVCC := $(shell command -v nvcc)
NVCC_ARCH ?= native
bench-c: all
	cc -O3 -march=native -ffp-contract=off -fopenmp -Iinclude $(if $(NVCC),-DHAS_CUDA_PEERS) -c bench/c/kernels.c -o $(BUILD)/bench.o
	$(if $(NVCC),$(NVCC) -O3 -arch=$(NVCC_ARCH) -Iinclude bench/c/peers.cu -lcublas -lcuda,cc) $(BUILD)/bench.o \
	    -L$(BUILD)/src -lkiln -lgomp -lm -o $(BUILD)/bench-kernels
	cc -O2 -Iinclude bench/c/service.c -L$(BUILD)/src -lkiln -lm -o $(BUILD)/bench-service
	export LD_LIBRARY_PATH=$(BUILD)/src:$$LD_LIBRARY_PATH; $(BUILD)/bench-kernels && $(BUILD)/bench-service

RANKS ?= 2
bench-mpi: all
	$(call need,libopenmpi-dev openmpi-bin)
	mpicc -O2 -Iinclude bench/c/collectives.c -L$(BUILD)/src -lkiln -Wl,-rpath,$(abspath $(BUILD))/src -o $(BUILD)/bench-collectives
	KILN_THREADS=1 mpiexec -n $(RANKS) $(BUILD)/bench-collectives

SANITIZE_FLAGS := -DKILN_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1'
sanitize: test-packages
	$(call compile,$(BUILD)/sanitize,$(TEST_FLAGS) $(SANITIZE_FLAGS),all)
	$(CTEST) $(BUILD)/sanitize

# Just the programs that use threads, built without optimisation and with the baseline loops alone.
# At -O0, gcc 12 crashes while looking for those two warnings.
THREAD_FLAGS := -DKILN_SANITIZE=thread -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O0 -g1 -Wno-format-overflow -Wno-format-truncation'
sanitize-threads: test-packages
	$(call compile,$(BUILD)/threads,$(TEST_FLAGS) $(THREAD_FLAGS),thread_tests)
	$(CTEST) $(BUILD)/threads -L threads

FUZZ ?= formula npy mtx safetensors gguf cache others
FUZZ_SECONDS ?= 60
FUZZ_FLAGS ?= -max_total_time=$(FUZZ_SECONDS)
.PHONY: fuzz
fuzz:
	$(call need,$(FUZZ_PACKAGES))
	$(call compile,$(BUILD)/sanitize,$(TEST_FLAGS) $(SANITIZE_FLAGS),kiln_objects)
	cmake -S tests/fuzz -B $(BUILD)/fuzz -G Ninja $(CCACHE) -DCMAKE_C_COMPILER=clang \
	    -DKILN_OBJECTS=$(abspath $(BUILD))/sanitize/src/libkiln_objects.a
	cmake --build $(BUILD)/fuzz -j $(JOBS)
	tests/fuzz/run.sh $(BUILD)/fuzz '$(FUZZ)' $(FUZZ_FLAGS)

# Left out: what runs only with NVIDIA's libraries on a GPU. The CUDA back end counts, since it runs on a mock.
GPU_ONLY := fft/cuda.c sparse/vendor.c vendor/cusolver.c vendor/cusolver_steps.c vendor/cusparse.c \
            vendor/cusparse_spgemm.c vendor/gemm_cublaslt.c vendor/nccl.c vendor/toolkit.c
COVERAGE_FLAGS := -DCMAKE_BUILD_TYPE=None \
                  -DCMAKE_C_FLAGS='-O0 --coverage -fprofile-update=atomic -Wno-format-overflow -Wno-format-truncation'
coverage: test-packages
	$(call need,lcov libjson-xs-perl)
	$(call compile,$(BUILD)/coverage,$(TEST_FLAGS) $(COVERAGE_FLAGS),all)
	find $(BUILD)/coverage -name '*.gcda' -delete
	$(CTEST) $(BUILD)/coverage
	lcov -q --capture --directory $(BUILD)/coverage/src --include '$(CURDIR)/src/*' \
	    $(GPU_ONLY:%=--exclude '*/src/%') --output-file $(BUILD)/coverage/lines.info
	lcov --list $(BUILD)/coverage/lines.info

lint: lint-c lint-python

lint-packages:
	$(call need,$(LINT_PACKAGES))

# The analyser follows fewer paths through each function than by default, which takes 0.4 of the time.
lint-c: lint-packages
	@clang-format-$(LLVM) --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(TIDY_FILES) | xargs -P $(JOBS) -I {} clang-tidy-$(LLVM) --quiet {} -- $(TIDY_FLAGS) \
	    -Xclang -analyzer-config -Xclang max-nodes=25000

lint-python: python
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

format:
	@clang-format-$(LLVM) -i $(C_FILES)

reference:
	mkdir -p $(BUILD)
	python3 docs/reference.py >$(BUILD)/reference.html

abi-baseline:
	$(call need,$(BUILD_PACKAGES) abigail-tools python3)
	$(call compile,$(BUILD),,kiln)
	python3 tests/abi/check.py $(BUILD)/src/libkiln.so --rewrite

# The loader finds a new system library only once its cache knows of it.
install: all
	cmake --install $(BUILD)
	$(if $(SUDO)$(DESTDIR),,ldconfig)

deb:
	$(call need,$(BUILD_PACKAGES) $(DEB_PACKAGES))
	$(call compile,$(BUILD)/deb,-DCMAKE_INSTALL_PREFIX=/usr,kiln kiln_cli)
	cd $(BUILD)/deb && cpack
	mkdir -p dist && mv $(BUILD)/deb/*.deb dist

wheel:
	$(call need,$(BUILD_PACKAGES) $(WHEEL_PACKAGES))
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet auditwheel patchelf
	rm -rf $(BUILD)/untagged
	$(VENV)/bin/pip wheel --no-deps --wheel-dir $(BUILD)/untagged .
	PATH="$(abspath $(VENV))/bin:$$PATH" auditwheel repair --wheel-dir dist $(BUILD)/untagged/*.whl

clean:
	rm -rf $(BUILD)
