# A thin front for CMake and the scripts. BUILD picks the folder, OPTIONS goes to CMake,
# ARGS to the command that a target runs, BENCH names a file of bench/, and EVAL=savings the
# second eval.
BUILD ?= build
BENCH ?= gateway
PYTHON = .venv/bin/python
export GESELLE_BUILD = $(abspath $(BUILD))

.PHONY: all deps install deb demo test test-browser test-clients test-sites test-toolchains test-threads fuzz lint format reference bench eval clean

all: $(BUILD)/build.ninja
	@cmake --build $(BUILD)

$(BUILD)/build.ninja: | deps
	cmake -S . -B $(BUILD) -G Ninja $(OPTIONS)

deps:
	@scripts/install-deps

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

deb: all
	@scripts/install-deps deb
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

demo: all
	@scripts/demo $(ARGS)

test: all
	@scripts/install-deps test
	@cmake --build $(BUILD) --target unit-programs
	$(PYTHON) -m pytest -n 4 $(ARGS)

test-clients: all
	@scripts/install-deps test clients
	$(PYTHON) -m pytest tests/clients $(ARGS)

test-toolchains: all
	@scripts/install-deps test toolchains
	$(PYTHON) -m pytest tests/toolchains $(ARGS)

test-sites: all
	@scripts/install-deps test sites browser
	$(PYTHON) -m pytest tests/sites $(ARGS)

test-browser: all
	@scripts/install-deps test browser
	$(PYTHON) -m pytest tests/browser $(ARGS)

test-threads:
	$(MAKE) test BUILD=build-tsan OPTIONS='$(OPTIONS) -DGESELLE_TSAN=ON' ARGS=tests/server/test_threads.py

fuzz:
	@scripts/install-deps build fuzz
	cd tests && python3 -m fuzz $(ARGS)

lint: $(BUILD)/build.ninja
	@scripts/install-deps test lint
	scripts/lint $(ARGS)

format:
	@scripts/install-deps test lint
	git ls-files -co --exclude-standard '*.c' '*.h' | xargs .venv/bin/clang-format -i
	.venv/bin/ruff format --quiet
	npm --prefix web run --silent format

reference: all
	python3 scripts/reference.py $(GESELLE_BUILD)/geselle > docs/reference/tools.md
	$(BUILD)/geselle config reference > docs/reference/settings.md

bench: all
	@scripts/install-deps test clients bench
	@cmake --build $(BUILD) --target bench-programs
	$(PYTHON) -m bench.$(BENCH) $(ARGS)

eval: all
	@scripts/install-deps test eval
	$(PYTHON) -m bench.eval$(if $(EVAL),.$(EVAL)) $(ARGS)

clean:
	rm -rf $(BUILD)
