# `make run` opens the window and `make test` runs the tests. Each does all the set-up it needs.

UV := $(shell command -v uv || echo .tools/bin/uv)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-scale test-windows test-windows-installers quick check lock deb portable installers

run: .venv/app.installed
	@packaging/linux-needs window
	$(BIN)/desktop-agent

test: .venv/dev.installed
	@packaging/linux-needs tests
	@image=$$($(BIN)/python -m tests.engines.prepare) && set -x && \
	  DESKTOP_AGENT_BASE_IMAGE=$$image $(PYTEST) --durations 15

# Under Wine. Neither is part of CI, since each takes longer than all the other tests.
test-windows: build/wine
	DESKTOP_AGENT_TEST_UNCONFINED=1 PYTHONUTF8=1 tests/windows/wine -m pytest @tests/windows/suite.txt

test-windows-installers: build/wine .venv/dev.installed
	@packaging/linux-needs windows-installer
	UV=$(UV) $(BIN)/python -m tests.windows.installers

# The tests of connections that need Trino or an S3 server. Both come from conda-forge.
SERVERS ?= build/servers
test-scale: .venv/dev.installed | $(SERVERS)/bin/weed
	@packaging/linux-needs tests
	@image=$$($(BIN)/python -m tests.engines.prepare) && set -x && \
	  DESKTOP_AGENT_BASE_IMAGE=$$image DESKTOP_AGENT_TEST_SERVERS=$(SERVERS) $(BIN)/pytest -m scale tests/connections

$(SERVERS)/bin/weed:
	@command -v micromamba >/dev/null || { echo "This needs micromamba." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(SERVERS)) --channel conda-forge seaweedfs trino-server

# The checks, and every test that needs no engine.
quick: check
	@packaging/linux-needs quick
	$(PYTEST) --quiet -m "not engine"

check: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

deb portable: | $(UV)
	$(UV) run --no-project packaging/build.py $@

installers: | $(UV)
	$(UV) run --no-project packaging/build.py deb portable

# The locks hold versions and hashes but no addresses, so they work behind any mirror.
COMPILE = $(UV) pip compile --quiet --universal --generate-hashes --python-version 3.11 --no-header
DRIVERS := postgresql mysql trino s3 sqlserver snowflake bigquery databricks
# The widest is resolved first, so that what ships is what is tested.
lock: | $(UV)
	$(COMPILE) pyproject.toml --group dev -o requirements/dev.lock
	$(COMPILE) pyproject.toml -c requirements/dev.lock -o requirements/app.lock
	$(COMPILE) --group packaging -c requirements/dev.lock -o requirements/packaging.lock
	$(COMPILE) --group sandbox -c requirements/dev.lock -o sandbox/desktop_agent_sandbox/requirements.lock
	$(COMPILE) --group ocr -c requirements/dev.lock -o sandbox/desktop_agent_sandbox/ocr.lock
	for driver in $(DRIVERS); do \
	  $(COMPILE) --group $$driver -c requirements/dev.lock -o desktop_agent/connections/locks/$$driver.lock || exit; \
	done

# paper-xlsx is imported as openpyxl, and refuses to work beside it.
.venv/%.installed: requirements/%.lock pyproject.toml | $(UV)
	test -x $(BIN)/python || $(UV) venv --python '>=3.11' .venv
	$(UV) pip uninstall --quiet --python $(BIN)/python openpyxl
	$(UV) pip install --python $(BIN)/python --compile-bytecode --require-hashes -r $<
	$(UV) pip install --python $(BIN)/python --no-deps --editable .
	touch $@

# Wine, its Python and the libraries are in a cache. This folder holds only the app's metadata.
build/wine: requirements/dev.lock requirements/packaging.lock pyproject.toml | $(UV)
	UV=$(UV) tests/windows/wine --install --require-hashes $(addprefix -r ,$(filter %.lock,$^))
	$(UV) pip install --quiet --no-deps --target $@ --editable .
	touch $@

.tools/bin/uv:
	@packaging/linux-needs python
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
