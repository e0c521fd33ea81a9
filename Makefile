.PHONY: help bench crosscheck overhead sensitivity calibration mutation adoption profile-figures profile-stress test test-all browser-test compat lint lint-workflow build-cost

CROSSCHECK = cargo run --quiet --profile bench -p benches --bin crosscheck --
PROFILED = cargo run --quiet --profile bench -p compat-tests --bin profiled --
SUITES = testing-b/cli/tests/adopt/suites/Cargo.toml
GO_MODULES = $(dir $(wildcard */*/go.mod))

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# A pattern's $ and | must reach the benchmarks as typed. If ARGS has quotes, the shell reads them.
unexport ARGS
HAS_QUOTES = $(findstring ',$(value ARGS))$(findstring ",$(value ARGS))
QUOTED_ARGS = $(if $(HAS_QUOTES),$(value ARGS),$(foreach word,$(value ARGS),'$(word)'))

# cargo runs a benchmark in its package's directory, so -outputdir brings profiles back here.
bench: ## Run the demo benchmarks; ARGS='-bench=Fmt -count=5' gives them Go's flags
	@cargo bench -p benches --bench demo -- -outputdir="$(CURDIR)" $(or $(QUOTED_ARGS),-benchmem)
ifeq ($(value ARGS),)
	@echo
	@$(CROSSCHECK) --report
endif

crosscheck: ## Time the demo functions under testing-b and criterion; fails beyond 5%
	@$(CROSSCHECK)

overhead: ## Measure the harness's own costs beside Go, criterion and divan; ARGS picks the parts
	@cargo run --quiet --profile bench -p benches --bin overhead -- $(ARGS)

sensitivity: ## Measure how often `cargo testb diff` is right, beside criterion; ARGS picks the parts
	@cargo run --quiet --profile bench -p benches --bin sensitivity -- $(ARGS)

calibration: ## Count how often the comparison's interval misses, on simulated equal code; takes minutes
	cargo test --quiet --profile bench -p testing-b-method calibration -- --ignored

mutation: ## Edit made-up crates at random, and check by instruction counts that `unchanged` holds; needs valgrind
	@cargo run --quiet -p benches --bin mutation -- $(ARGS)

adoption: ## Run public crates' suites unedited, beside their own harnesses; ARGS picks parts and crates
	@cargo run --quiet -p benches --bin adoption -- $(ARGS)

build-cost: ## Measure the CPU time of a first `cargo testb diff` beside one build; fails beyond 1.3 times
	cargo test -p cargo-testb --test builds -- --ignored --nocapture

profile-figures: ## Measure the profiler's accuracy and cost; needs Go
	@$(PROFILED) -bench=Split -benchtime=2s -cpuprofile=target/split.pprof
	@go tool pprof -top -show='setup|quarter' target/split.pprof
	@$(PROFILED) -bench=Heap -benchtime=1000000x -benchmem -memprofile=target/heap.pprof
	@go tool pprof -top -unit=B target/heap.pprof
	@$(MAKE) --no-print-directory overhead ARGS=profiles

profile-stress: ## Profile 100 runs beside threads that unwind, allocate, start and exit
	STRESS_RUNS=100 cargo test -p testing-b --test profile survives

test: ## Run the tests that need neither Go nor divan, and adopt no suite
	cargo test

test-all: test ## Also hold adopted suites against the real criterion and divan, and run each demo benchmark once
	cargo test --test adopt
	cargo test --test reach -- --ignored
	cargo test -p benches

browser-test: export SAMPLE_PAGES = $(CURDIR)/target/sample-pages
browser-test: ## Type-check the pages' script and try them in Chromium; needs Node and chromium
	cargo test --bin cargo-testb render::tests::every_page
	cd testing-b/cli/tests/browser && npm ci --no-audit --no-fund && npm run check && npm test

compat: ## Compare with the Go on PATH; SCENARIOS=5000 and SEED=1 choose the random scenarios
	cargo test -p compat-tests --tests --no-fail-fast -- --ignored --nocapture

lint: ## Check formatting, clippy and rustdoc, and the Go code if Go is on PATH
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --test adopt -- -D warnings
	RUSTC_BOOTSTRAP=1 cargo clippy -p testing-b-stand-in-lints --all-targets --features libtest \
		--target-dir target/stand-ins -- -D warnings $(foreach minor,4 5 6 7 8,--cfg 'before="0.$(minor)"')
	cargo fmt --all --check --manifest-path $(SUITES)
	@# A full build, which the tests then use: the real criterion is compiled only once.
	RUSTC_BOOTSTRAP=1 RUSTC_WORKSPACE_WRAPPER=clippy-driver cargo build --locked --workspace --benches \
		--manifest-path $(SUITES) --target-dir target/tmp/adopt-target
	RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps
ifeq ($(shell command -v go),)
	@echo 'Note: Go is not on PATH, so the Go code was not checked.'
else
	! gofmt -l $(GO_MODULES) | grep .
	for module in $(GO_MODULES); do go -C $$module vet ./... || exit; done
endif

# The manual's examples use the action from here, so that their inputs are checked too.
lint-workflow: ## Check the action, the workflows and the manual's examples; needs actionlint and shellcheck
	shellcheck .github/action/steps.sh
	rm -rf target/workflows && mkdir -p target/workflows
	awk '/^```/ { file = "" } file { sub("OWNER/testing-b@main", "./"); print > file } \
		/^```yaml$$/ { file = "target/workflows/" ++count ".yml" }' README.md docs/*.md
	actionlint .github/workflows/*.yml target/workflows/*.yml
