# A thin front for Meson. Plain `make` only builds; the other targets install what they need.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600
PYTEST = /usr/bin/python3 -m pytest --numprocesses=$(JOBS)
SANITIZE = -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 \
	-Dc_args=-fno-sanitize-recover=all
ARM64 = --cross-file="$$(tools/install-sysroot arm64)" --cross-file=tools/arm64.ini
ARCHITECTURES ?= amd64 arm64
PORTABLE = --cross-file="$$(packaging/make-toolchain $*)" -Dportable=true -Ddebug=false -Db_pie=true \
	-Dc_args=-D_FORTIFY_SOURCE=2 -Dc_link_args=-Wl,-z,relro,-z,now,--gc-sections

INPUTS = { tools/list-files all; pkg-config --silence-errors --modversion cmocka || true; }

# $(call build,FOLDER,OPTIONS,TARGETS) configures FOLDER once, and again when its INPUTS change.
define build
	@test -f $(1)/build.ninja || meson setup $(1) $(2) $(SETUP_OPTIONS)
	@$(INPUTS) | cmp -s - $(1)/inputs || { \
		test ! -f $(1)/inputs || meson setup --reconfigure $(1) >/dev/null; \
		$(INPUTS) >$(1)/inputs; }
	@ninja -j $(JOBS) -C $(1) $(3)
endef

.PHONY: all units sanitized fuzzers static arm64 arm64-static install uninstall demo test test-sanitized test-slow \
	test-runtimes test-vm test-needs snapshots lint fuzz bench deb portable dist test-dist clean
.NOTPARALLEL:

all:
	@tools/install-packages --check build
	$(call build,build,,inquest)

units:
	$(call build,build,,inquest units)

sanitized:
	$(call build,build/sanitized,$(SANITIZE),inquest units)

fuzzers: export CC = clang
fuzzers:
	$(call build,build/fuzz,$(SANITIZE) -Dfuzz=true,inquest fuzzers)

static:
	$(call build,build/static,-Dstatic=true,inquest)

arm64:
	@tools/install-packages build arm64
	$(call build,build/arm64,$(ARM64),inquest)

arm64-static:
	@tools/install-packages build arm64
	$(call build,build/arm64-static,$(ARM64) -Dstatic=true,inquest)

portable: $(ARCHITECTURES:%=portable-%)

portable-%:
	@tools/install-packages dist
	$(call build,build/portable/$*,$(PORTABLE),inquest)

install: all
	tools/install-files install '$(DESTDIR)$(PREFIX)'

uninstall:
	tools/install-files uninstall '$(DESTDIR)$(PREFIX)'

demo:
	@tools/install-packages build demo
	@$(MAKE) --no-print-directory all
	@tools/demo

test-needs:
	@tools/install-packages build demo test
	@command -v "$${JULIA:-julia}" >/dev/null || tools/install-runtimes --optional julia-1.12
	@tools/install-runtimes --optional nodejs-24 dotnet-10 go-nocgo rust
	@tools/install-runtimes --optional sysroot_linux-64-2.17

test: test-needs units
	$(PYTEST) -m 'not slow'

test-sanitized: test-needs sanitized
	INQUEST=build/sanitized/inquest $(PYTEST) -m 'not slow'

test-slow: test-needs units static
	@tools/install-packages slow
	@tools/install-runtimes openjdk-21 field-python
	/usr/bin/python3 -m pytest -m slow --timeout=1800

test-runtimes: test-needs units
	tools/test-runtimes

snapshots: all
	/usr/bin/python3 -B tests/helpers/snapshots.py

test-vm:
	@tools/install-packages build demo arm64 vm
	@tools/install-runtimes go-nocgo nodejs-24 rust-for-arm64
	@$(MAKE) --no-print-directory all static arm64 arm64-static dist
	$(PYTEST) tests/vm --timeout=3600

lint:
	@tools/install-packages build demo lint
	@$(MAKE) --no-print-directory all
	tools/lint

fuzz:
	@tools/install-packages build fuzz
	@$(MAKE) --no-print-directory all fuzzers
	tools/fuzz -max_total_time=$(FUZZ_SECONDS)

bench: test-needs all
	@tools/install-packages bench vm
	@tools/install-runtimes py-spy pystack go-nocgo openjdk-21 field-python
	@status=0; for script in bench/bench_*.py; do /usr/bin/python3 -B $$script || status=1; done; \
		exit $$status

deb:
	@tools/install-packages build deb
	tools/build-deb

dist: portable
	@tools/install-runtimes rattler-build
	packaging/make-packages $(ARCHITECTURES)

test-dist: dist
	@tools/install-packages demo test test-dist
	@tools/install-runtimes auditwheel
	INQUEST=build/portable/amd64/inquest $(PYTEST) tests/dist

clean:
	rm -rf build
