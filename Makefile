# A thin front for Meson. Plain `make` only builds.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
PYTEST = /usr/bin/python3 -m pytest --numprocesses=$(JOBS)

# $(call build,FOLDER,OPTIONS,TARGETS) configures FOLDER once, and again when files come or go.
define build
	@test -f $(1)/build.ninja || meson setup $(1) $(2) $(SETUP_OPTIONS)
	@tools/list-files all | cmp -s - $(1)/files || \
		{ test ! -f $(1)/files || meson setup --reconfigure $(1) >/dev/null; tools/list-files all >$(1)/files; }
	@ninja -j $(JOBS) -C $(1) $(3)
endef

.PHONY: all units sanitized static test clean

all:
	$(call build,build,,inquest)

units:
	$(call build,build,,inquest units)

sanitized:
	$(call build,build/sanitized,-Db_sanitize=address$(comma)undefined -Db_lundef=false -Doptimization=1,inquest units)

static:
	$(call build,build/static,-Dstatic=true,inquest)

test: units
	$(PYTEST) -m 'not slow'

clean:
	rm -rf build

comma = ,
