# Each target makes its own environment, so Python 3.11+ and make are all that it needs.
PYTHON ?= python3
# The folder of evaluation data (docs/benchmarks.md). Tests that need it skip without it.
DATA ?= $(FLASHBULB_DATA)

export FLASHBULB_DATA := $(if $(DATA),$(abspath $(DATA)))
export ORT_DISABLE_TELEMETRY := 1
export HF_HUB_DISABLE_TELEMETRY := 1

BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test eval bench lint clean
.PRECIOUS: .venv-%/ready

demo: .venv-demo/ready
	@.venv-demo/$(BIN)/flashbulb demo

# Three workers fill two cores, since many tests wait for a server. So idle threads must not spin,
# and the many processes that tests start must not each compile the source again.
test: export OMP_WAIT_POLICY := PASSIVE
test: export OPENBLAS_THREAD_TIMEOUT := 4
test: export PYTHONDONTWRITEBYTECODE :=
test: .venv-test/ready
	.venv-test/$(BIN)/python -m pytest --numprocesses 3 --dist loadfile -m "not pytorch" $(ARGS)

eval: .venv-test/ready .venv-peers/ready .venv-voice/ready
	@test -d "$(FLASHBULB_DATA)" || { echo "Name the evaluation data: make eval DATA=FOLDER"; exit 2; }
	.venv-test/$(BIN)/python benchmarks/selection_quality.py "$(FLASHBULB_DATA)" $(filter --check,$(ARGS))
	.venv-test/$(BIN)/python benchmarks/turn_quality.py
	.venv-test/$(BIN)/python benchmarks/secret_quality.py
	.venv-test/$(BIN)/python benchmarks/companion_quality.py "$(FLASHBULB_DATA)" $(filter --check,$(ARGS))
	.venv-peers/$(BIN)/python benchmarks/recall_quality.py "$(FLASHBULB_DATA)" $(ARGS)
	.venv-test/$(BIN)/python benchmarks/talk_quality.py "$(FLASHBULB_DATA)"
	.venv-test/$(BIN)/python benchmarks/thing_quality.py "$(FLASHBULB_DATA)"
	$(if $(filter --check,$(ARGS)),,.venv-peers/$(BIN)/python benchmarks/peers.py "$(FLASHBULB_DATA)")
	.venv-voice/$(BIN)/python benchmarks/speech_quality.py "$(FLASHBULB_DATA)"
	.venv-voice/$(BIN)/python benchmarks/spoken_companion.py "$(FLASHBULB_DATA)" --check
	.venv-test/$(BIN)/python benchmarks/face_quality.py "$(FLASHBULB_DATA)"
	.venv-test/$(BIN)/python benchmarks/tracking_quality.py "$(FLASHBULB_DATA)"
	.venv-test/$(BIN)/python benchmarks/change_quality.py "$(FLASHBULB_DATA)"
	.venv-test/$(BIN)/python benchmarks/expression_quality.py "$(FLASHBULB_DATA)"

# Each is run, though one before it misses a target.
bench: .venv-bench/ready .venv-peers/ready
	@test -d "$(FLASHBULB_DATA)" || { echo "Name the evaluation data: make bench DATA=FOLDER"; exit 2; }
	@missed=; for script in speech_speed speed visit live_cpu scale compare_cost; do \
		PYTHONPATH=tests .venv-bench/$(BIN)/python benchmarks/$$script.py "$(FLASHBULB_DATA)" || missed="$$missed $$script"; \
	done; \
	.venv-peers/$(BIN)/python benchmarks/peer_scale.py "$(FLASHBULB_DATA)" || missed="$$missed peer_scale"; \
	test -z "$$missed" || { echo "Missed or failed:$$missed"; exit 1; }

lint: .venv-lint/ready
	.venv-lint/$(BIN)/ruff check
	.venv-lint/$(BIN)/ruff format --check
	.venv-lint/$(BIN)/mypy
	.venv-lint/$(BIN)/lint-imports

clean:
	rm -rf .venv-*

# A third party's build of rclpy, which restarts every Python that it is installed in. It is for the
# tests alone, which lend it their own packages, and skip without it.
.venv-ros/ready: | .venv-test/ready
	.venv-test/$(BIN)/python -m venv --clear --without-pip .venv-ros
	.venv-test/$(BIN)/python -m pip --python .venv-ros install --quiet --prefer-binary \
		"ros-rclpy[fastrtps]==9.1.2" ros-diagnostic-msgs==5.5.1 ros-sensor-msgs==5.5.1
	@touch $@

# On some Macs, the newest release of a dependency comes only as source.
.venv-%/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
		"flashbulb needs Python 3.11 or newer. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv .venv-$*
	.venv-$*/$(BIN)/python -m pip install --quiet --prefer-binary --editable ".[$*]"
	@touch $@
