# Each target does its own set-up. scripts/need installs missing packages on Debian, and names them elsewhere.

LLVM := 22
GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= .cache/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
FUZZTIME ?= 30s

GO_SOURCES = $(shell git ls-files '*.go')
C_SOURCES = $(shell git ls-files '*.h' '*.hpp' '*.c' '*.cpp' '*.hip' '*.cu' ':!*/testdata/*')

.PHONY: build compiler rocm test-tools demo test lint format bench fuzz clean

build:
	go build -o bin/wavecheck ./cmd/wavecheck

compiler:
	@scripts/need clang-$(LLVM) ld.lld-$(LLVM)=lld-$(LLVM)

# HIP's own headers, device libraries and runtime, to build the programs that test `wavecheck run`.
rocm: .cache/rocm

.cache/rocm:
	@scripts/need cc=gcc g++
	@scripts/unpack $@ trixie libamdhip64-dev libamdhip64-5 rocm-device-libs-17

test-tools: compiler rocm
	@scripts/need llvm-objdump-$(LLVM)=llvm-$(LLVM) clang-offload-bundler-$(LLVM)=clang-tools-$(LLVM) git chromium cmake make

demo: compiler build
	@scripts/demo

test: test-tools
	go test -timeout 30m ./...

lint: $(GOLANGCI_LINT)
	@scripts/need git clang-format-$(LLVM) shellcheck
	@! gofmt -l $(GO_SOURCES) | sed 's/$$/: not formatted; run make format/' | grep .
	go vet ./...
	$(GOLANGCI_LINT) run
	@clang-format-$(LLVM) --dry-run --Werror $(C_SOURCES)
	shellcheck .ci/run scripts/*

format:
	@scripts/need git clang-format-$(LLVM)
	@gofmt -w $(GO_SOURCES)
	@clang-format-$(LLVM) -i $(C_SOURCES)

bench: test-tools
	go test -p 1 -timeout 0 -run '^$$' -bench . ./...

fuzz: test-tools
	scripts/fuzz $(FUZZTIME)

clean:
	rm -rf bin build .cache

.cache/golangci-lint-%/golangci-lint:
	@echo "Installing golangci-lint $* into $(@D)"
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*
