# Each target does its own set-up. scripts/need installs missing packages on Debian, and names them elsewhere.

LLVM := 22
GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= .cache/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
PYTHON_LINTERS := ruff=0.16.9 mypy=2.3.0
FUZZTIME ?= 30s
export CGO_ENABLED := 0
# Its cache holds absolute paths, so a cache that checkouts share gives findings from another's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint-results

GO_SOURCES = $(shell git ls-files '*.go')
# A header named for a processor holds Go assembly.
C_SOURCES = $(shell git ls-files '*.h' '*.hpp' '*.c' '*.cpp' '*.hip' '*.cu' ':!*/testdata/*' ':!*_amd64.h')
PYTHON_SOURCES = $(shell git ls-files '*.py')
PYTHON_SETTINGS := internal/hip/shim/python/pyproject.toml

.PHONY: build dist try-dist compiler rocm test-tools lint-tools demo test evidence vet lint format bench wavesync-test-cuda wavesync-bench-cuda fuzz clean

build:
	go build -o bin/wavecheck ./cmd/wavecheck

# Debian's own Python, for which its packages wheel and pip are installed.
export PYTHON ?= /usr/bin/python3

dist: build
	@scripts/need dpkg-deb=dpkg
	@$(PYTHON) -c 'import wheel' 2>/dev/null || scripts/need python3-wheel
	rm -rf dist
	scripts/dist bin/wavecheck dist

try-dist: compiler dist
	@$(PYTHON) -c 'import pip' 2>/dev/null || scripts/need python3-pip
	scripts/try-dist dist

compiler:
	@scripts/need clang-$(LLVM) ld.lld-$(LLVM)=lld-$(LLVM)

# HIP's own headers, device libraries and runtime, to build the programs that test `wavecheck run`.
# Outside Debian: mkdir -p .cache/rocm && ln -s /opt/rocm .cache/rocm/usr
rocm: .cache/rocm

.cache/rocm:
	@scripts/need cc=gcc g++
	@scripts/unpack $@ trixie libamdhip64-dev libamdhip64-5 rocm-device-libs-17

test-tools: compiler rocm
	@scripts/need llvm-objdump-$(LLVM)=llvm-$(LLVM) clang-offload-bundler-$(LLVM)=clang-tools-$(LLVM) git chromium cmake make python3
	@scripts/need clang-19 ld.lld-19=lld-19
	@echo 'int main(void) {}' | clang-$(LLVM) -x c -fsanitize=thread -o /dev/null - 2>/dev/null || scripts/need libclang-rt-$(LLVM)-dev

demo: compiler build
	@scripts/demo

# The longest package goes first, so that no core idles at the end.
test: test-tools
	go test -timeout 30m ./test/... ./...

# The whole of the campaigns that `make test` runs a slice of. See docs/evidence.md.
evidence: compiler .cache/rocprim .cache/rccl .cache/libc .cache/triton
	ROCM_PATH="$(CURDIR)/.cache/rocprim/usr" go test -v -timeout 0 -tags thirdparty ./internal/evidence -full
	go test -timeout 0 ./test/wavesync -full -run TestHarnessesAreVerified
	go test -timeout 0 ./internal/hip -full -run TestWavesyncSuitePasses
	go test -v -timeout 0 ./internal/edit/repair -run Weakened -full
	ROCM_PATH="$(CURDIR)/.cache/rocprim/usr" RCCL="$(CURDIR)/.cache/rccl/usr" SID_LIBC="$(CURDIR)/.cache/libc/usr/lib/x86_64-linux-gnu" \
		TRITON_PYTHON="$(CURDIR)/.cache/triton/bin/python" go test -v -timeout 0 -tags thirdparty ./internal/hip -run 'RCCL|Triton'
	ROCM_PATH="$(CURDIR)/.cache/rocprim/usr" TRITON_PYTHON="$(CURDIR)/.cache/triton/bin/python" \
		go test -v -timeout 0 -tags thirdparty ./internal/cli -run CapturedLibraries

.cache/rccl:
	@scripts/unpack $@ experimental librccl1 librccl-dev

.cache/libc:
	@scripts/unpack $@ sid libc6 libstdc++6 libgcc-s1

.cache/triton:
	micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge triton=3.5.1 'pytorch=2.9.1=cpu*' numpy pytest pytest-xdist

.cache/rocprim:
	@scripts/need g++
	@scripts/unpack $@ experimental libamdhip64-dev librocprim-dev rocm-device-libs-22
	ln -s "$$(find "$(CURDIR)/$@" -type d -name amdgcn)" $@/usr/amdgcn

.cache/python-lint:
	micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge $(PYTHON_LINTERS)

lint-tools: .cache/python-lint
	@scripts/need git clang-format-$(LLVM) shellcheck

vet:
	go vet ./...

lint: lint-tools vet $(GOLANGCI_LINT)
	@! gofmt -l $(GO_SOURCES) | sed 's/$$/: not formatted; run make format/' | grep .
	$(GOLANGCI_LINT) run
	@clang-format-$(LLVM) --dry-run --Werror $(C_SOURCES)
	shellcheck .ci/run scripts/*
	.cache/python-lint/bin/ruff check --no-cache --config $(PYTHON_SETTINGS) $(PYTHON_SOURCES)
	.cache/python-lint/bin/ruff format --no-cache --config $(PYTHON_SETTINGS) --check $(PYTHON_SOURCES)
	.cache/python-lint/bin/mypy --cache-dir=/dev/null --config-file $(PYTHON_SETTINGS) $(PYTHON_SOURCES)

format: lint-tools
	@gofmt -w $(GO_SOURCES)
	@clang-format-$(LLVM) -i $(C_SOURCES)
	@.cache/python-lint/bin/ruff format --no-cache --config $(PYTHON_SETTINGS) $(PYTHON_SOURCES)

bench: test-tools
	go test -p 1 -timeout 0 -run '^$$' -bench . ./...

# wavesync on an NVIDIA GPU. These need nvcc.
NVCC_FLAGS := -std=c++17 -O3 -arch=native --extended-lambda -Iinclude -x cu

wavesync-test-cuda:
	@mkdir -p build
	nvcc $(NVCC_FLAGS) -DWAVESYNC_TEST_ALL_TYPES test/wavesync/suite/suite.cpp -o build/wavesync-suite
	build/wavesync-suite --size large

wavesync-bench-cuda:
	@mkdir -p build
	nvcc $(NVCC_FLAGS) test/wavesync/bench/bench.cu -o build/wavesync-bench
	build/wavesync-bench

fuzz: test-tools
	scripts/fuzz $(FUZZTIME)

clean:
	rm -rf bin build dist .cache

.cache/golangci-lint-%/golangci-lint:
	@echo "Installing golangci-lint $* into $(@D)"
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*
