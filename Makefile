# The targets first install the programs they lack, and say so.

ARCHITECT_TOOLS ?= $(HOME)/.cache/architect-tools
export ARCHITECT_TOOLS
export PATH := $(PATH):$(ARCHITECT_TOOLS)/bin:/usr/sbin:/sbin

# Tests mostly wait for servers, so more run at once than there are cores.
export RUST_TEST_THREADS ?= 6

# The systems that dist builds for; docs/reference/systems.md lists them.
TARGET ?= $(shell rustc -vV | sed -n 's/^host: //p')
ALL_TARGETS := aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-gnu aarch64-unknown-linux-gnu x86_64-unknown-linux-gnu
TARGETS := $(if $(filter all,$(TARGET)),$(ALL_TARGETS),$(TARGET))

# Where install puts the plugins.
MAVEN_REPOSITORY ?= $(HOME)/.m2/repository

# test-fast runs the unit tests and these modules of tests/it.
FAST := artifacts structure tags manual::links
# Of those it leaves out the ones that are slow, or need root or a container.
NOT_FAST := artifacts::real artifacts::running artifacts::load tags::histories

.PHONY: help install demo lint test test-tools test-binaries test-all test-fast test-corpus test-ports bench dist archives fuzz

help:
	@echo 'make install    install the program, and the Maven and Gradle plugins'
	@echo 'make demo       build a sample service into an image, with no registry or daemon'
	@echo 'make lint       run rustfmt, clippy, shellcheck and checkstyle'
	@echo 'make test-fast  run the quick tests, which need no root and no container'
	@echo 'make test       run the linters and the tests, but for the slowest'
	@echo 'make test-all   the same with the slowest, and with all of test-corpus'
	@echo 'make test-corpus run real applications under their own launchers and in images'
	@echo 'make test-ports build for Arm Linux, Windows and macOS, and run the first two'
	@echo 'make bench      time Architect beside other builders'
	@echo 'make dist       make the static binary, its archive and a Maven repository; TARGET=all for every system'
	@echo 'make archives   the same, without the plugins'
	@echo 'make fuzz       fuzz the parsers and the deflate joiner'

install:
	@scripts/install-tools.sh build plugins
	cargo install --locked --path .
	plugins/build.sh "$(MAVEN_REPOSITORY)"

demo:
	@scripts/install-tools.sh demo
	@scripts/demo.sh

lint:
	@scripts/install-tools.sh lint
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	scripts/lint-shell.sh
	checkstyle -c plugins/checkstyle.xml plugins/*/src/main/java

# The tools are downloaded while the code is compiled.
test:
	@scripts/install-tools.sh lint
	@$(MAKE) --no-print-directory -j2 test-tools test-binaries
	cargo test --locked

test-tools:
	@scripts/install-tools.sh test
	@scripts/fetch-release-crates.sh

test-binaries: lint
	cargo test --locked --no-run

test-all: lint test-tools
	@scripts/install-tools.sh corpus
	cargo test --locked -- --include-ignored --skip ports::images --skip ports::macos --skip ports::windows

test-fast:
	@scripts/install-tools.sh test-fast
	cargo test --locked --quiet --lib
	cargo test --locked --quiet --test it -- $(FAST:%=%::) $(NOT_FAST:%=--skip %::)

test-corpus:
	@scripts/install-tools.sh test corpus
	cargo test --locked --test it -- --include-ignored corpus:: peers:: plugins:: upgrade::real

test-ports:
	@scripts/install-tools.sh test
	scripts/test-ports.sh

bench:
	@scripts/install-tools.sh bench
	cargo build --locked --release
	benches/run.sh

dist: archives
	@scripts/install-tools.sh plugins
	plugins/build.sh dist/maven

archives:
	@scripts/install-tools.sh build
	set -e; for target in $(TARGETS); do \
	    scripts/install-target.sh $$target; \
	    binary=$$(scripts/build-target.sh $$target); \
	    mkdir -p dist/$$target; \
	    cp "$$binary" dist/$$target/; \
	    cp "$$binary" dist/; \
	    scripts/package.sh $$target "$$binary" dist; \
	done

fuzz:
	fuzz/run.sh
