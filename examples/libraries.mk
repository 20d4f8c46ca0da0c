# RLlib and AgileRL pin versions of Gymnasium and PettingZoo that the other libraries do not take,
# so each gets a virtual environment of its own. Run from the repository's root:
#
#   make examples-isolated [EXAMPLE_SECONDS=30]

PYTHON ?= python3
EXAMPLE_SECONDS ?= 30
EXAMPLE_TORCH ?= torch==2.13.0
PACKAGES_rllib := 'ray[rllib]==2.61.0'
PACKAGES_agilerl := agilerl==2.58.0 peft

.PHONY: examples-isolated example-rllib example-agilerl
.PRECIOUS: .venv-%/installed

examples-isolated: example-rllib example-agilerl

example-rllib:
	@if examples/offline.sh true; then \
		$(MAKE) -f examples/libraries.mk .venv-rllib/installed && \
		examples/offline.sh .venv-rllib/bin/python -m pytest -q tests/examples/test_rllib.py && \
		examples/offline.sh .venv-rllib/bin/python examples/rllib_self_play.py \
			--seconds $(EXAMPLE_SECONDS); \
	else \
		echo "Skipping RLlib: Ray is started only in a loopback-only network namespace," \
			"and none can be made here."; \
	fi

example-agilerl: .venv-agilerl/installed
	.venv-agilerl/bin/python -m pytest -q tests/examples/test_agilerl.py
	.venv-agilerl/bin/python examples/agilerl_ppo.py --seconds $(EXAMPLE_SECONDS)

# Torch goes in first and alone, so that no library chooses another build of it.
.venv-%/installed:
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet $(EXAMPLE_TORCH)
	.venv-$*/bin/python -m pip install --quiet $(EXAMPLE_TORCH) $(PACKAGES_$*) pytest hypothesis -e .
	touch $@
