# Each target sets up what it needs: a virtual environment in .venv, and tools in build.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

PYTEST := PATH="$$PATH:$(CURDIR)/build/tools/bin" TEST_CACHE="$(CURDIR)/build/test-cache" "$(BIN)/pytest"
PAGE := taucmd/report/page
NODE_BIN := build/node/node_modules/.bin
NODE_TOOLS := typescript@5.9.3 @biomejs/biome@2.3.8
# What the fast part of the matrix needs.
FAST_TOOLCHAINS := openmpi5 intel-mpi gcc8 python3.14 offload cupti

.PHONY: demo test matrix lint bench gpu

demo: .venv/base
	@command -v mpicc >/dev/null || test -x "$(BIN)/mpicc" || "$(BIN)/pip" install -q mpich
	@PATH="$$PATH:$(BIN)" TAU="$(BIN)/tau" scripts/demo

test: .venv/test
	@scripts/system-packages || true
	@PYTHON=$(PYTHON) scripts/test-tools || true
	@PYTHON=$(PYTHON) scripts/toolchains $(FAST_TOOLCHAINS) || true
	@echo "A test that needs what is still missing is skipped, and named at the end."
	rm -rf build/test-cache
	@# Under PYTHONDONTWRITEBYTECODE, each of the tests' commands would compile the package anew.
	@"$(BIN)/python" -m compileall -q -x runtime taucmd migrations
	$(PYTEST) -m "not quiet and not whole_matrix" -n logical --maxprocesses 8 --dist loadfile $(TESTS) || test $$? = 5
	$(PYTEST) -m quiet $(TESTS) || test $$? = 5

# Every cell must run: a toolchain that is missing fails.
matrix: .venv/test
	scripts/system-packages
	PYTHON=$(PYTHON) scripts/toolchains
	CI=true $(PYTEST) -v tests/matrix tests/features/test_software_devices.py

lint: .venv/lint build/node/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	find taucmd -name '*.[ch]' | xargs "$(BIN)/clang-format" --dry-run --Werror
	$(NODE_BIN)/tsc -p $(PAGE)/scripts
	$(NODE_BIN)/biome ci --colors=off

build/node/installed: Makefile
	npm install --silent --no-audit --no-fund --prefix build/node $(NODE_TOOLS)
	@touch $@

# From an ordinary install: an editable one slows every start of Python, the yardstick included.
bench:
	$(PYTHON) -m venv build/bench
	rm -rf build/lib && build/bench/bin/pip install -q . selenium nvidia-nvtx-cu12
	build/bench/bin/python benchmarks/run.py $(BENCH)

# For a machine with an NVIDIA GPU and nvcc. It fetches nothing once .venv/test is made.
gpu: .venv/test
	test -e /dev/nvidiactl
	$(PYTEST) tests/features/test_cuda.py
	"$(BIN)/python" benchmarks/gpu.py $(APP)

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install -q -e .
	@touch $@

.venv/test .venv/lint: .venv/%: .venv/base
	"$(BIN)/pip" install -q -e '.[$*]'
	@touch $@
