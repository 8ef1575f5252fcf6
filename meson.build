project('inquest', 'c',
  version: '0.1.0',
  meson_version: '>= 0.63',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'])

compiler = meson.get_compiler('c')
static = get_option('static')
portable = get_option('portable')
# Debian's ISA-L for arm64 patches its own code as it loads, which MemoryDenyWriteExecute= forbids.
with_isal = not static and not portable and host_machine.cpu_family() != 'aarch64'

add_project_arguments(
  '-D_GNU_SOURCE', '-DINQUEST_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat-security', '-Wvla',
  '-Wno-missing-field-initializers', '-fstack-protector-strong',
  static ? ['-DINQUEST_STATIC'] : [],
  portable ? ['-DINQUEST_PORTABLE'] : [],
  with_isal ? [] : ['-DINQUEST_WITHOUT_ISAL'],
  language: 'c')

# musl has no macro of its own. Alpine has its fts in a library.
is_musl = compiler.get_define('__GLIBC__', prefix: '#include <unistd.h>') == ''
if is_musl
  add_project_arguments('-include', meson.project_source_root() / 'src/compat/musl.h', language: 'c')
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION',
    language: 'c')
endif

if portable
  libraries = [dependency('bundle')] # from packaging/make-toolchain
else
  libraries = [
    dependency('threads'),
    compiler.find_library('iberty', has_headers: ['libiberty/demangle.h']),
    compiler.find_library('m'),
    is_musl ? compiler.find_library('fts', required: false) : [],
  ]
  foreach name : ['libdw', 'libelf', 'jansson', 'libzstd', 'liblzma', 'zlib']
    libraries += dependency(name, static: static, include_type: 'system')
  endforeach
  # Capstone loads on first use, except in the static build.
  capstone = dependency('capstone', static: static, include_type: 'system')
  libraries += static ? capstone : capstone.partial_dependency(compile_args: true, includes: true)
  libraries += static ? compiler.find_library('bz2', static: true) : []
  libraries += with_isal ? dependency('libisal') : []
endif

# Every file under src/ is built, so a new one needs no line here.
list_files = find_program('tools/list-files')

re2c = generator(find_program('re2c'),
  output: '@BASENAME@.c',
  arguments: ['-W', '--no-generation-date', '@INPUT@', '-o', '@OUTPUT@'])

matchers = []
foreach source : run_command(list_files, 'matchers', check: true).stdout().split()
  matchers += re2c.process(source)
endforeach

includes = include_directories('src')

# The guard is loaded into other programs, so it is never instrumented. It needs optimisation for
# its tail calls, and the compiler must not turn its malloc and memset back into calloc.
#
# It has to load under any glibc and under musl, whichever this machine has. So it is not linked
# against libc, which would bind it to symbol versions, and it uses only functions that all of them
# have. libdl.so.2 has dlsym before glibc 2.34, and brings in libc.
guard = shared_library('guard', run_command(list_files, 'guard', check: true).stdout().split(),
  include_directories: includes,
  c_args: ['-fno-builtin', '-fno-sanitize=all', '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS'],
  link_args: ['-nostdlib', '-Wl,--no-as-needed', is_musl ? '-lc' : '-l:libdl.so.2', '-lgcc', '-Wl,-z,now',
    '-Wl,--strip-debug'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_lundef=false', 'optimization=2'])

html_opening = custom_target('opening.html',
  input: ['src/output/html/page.html', 'src/output/html/page.css', 'src/output/html/page.js',
          'src/output/html/reports.js', 'src/output/html/survey.js'],
  output: 'opening.html',
  command: [find_program('tools/build-page'), '@INPUT@', '@OUTPUT@'])

# Each file's bytes lie between the symbols _binary_NAME_start and _binary_NAME_end.
embedded = custom_target('embedded.o', input: [guard, html_opening], output: 'embedded.o',
  command: [compiler.cmd_array(), '-r', '-nostdlib', '-Wl,-z,noexecstack,--format=binary', '@INPUT@',
    '-o', '@OUTPUT@'])

# A C library that has fsopen, the newest of them, has all the functions of src/compat/.
compat = compiler.has_function('fsopen') ? '' : run_command(list_files, 'compat', check: true).stdout()

core = static_library('inquest',
  run_command(list_files, 'library', check: true).stdout().split(),
  compat.split(),
  matchers,
  embedded,
  include_directories: includes,
  dependencies: libraries,
  gnu_symbol_visibility: 'hidden')

inquest = executable('inquest', 'src/cli/main.c',
  include_directories: includes,
  link_with: core,
  dependencies: libraries,
  link_args: static ? ['-static'] : [])

cmocka = dependency('cmocka', required: false)
if cmocka.found() and not static
  # The linker takes stage_enter() from this file, and so leaves the library's own alone.
  units = [executable('inquest-faulty', 'tests/helpers/faulty_stage.c',
    objects: inquest.extract_objects('src/cli/main.c'),
    include_directories: includes,
    link_with: core,
    dependencies: libraries,
    build_by_default: false)]
  foreach source : run_command(list_files, 'units', check: true).stdout().split()
    units += executable(import('fs').stem(source), source,
      include_directories: includes,
      link_with: core,
      dependencies: libraries + cmocka,
      build_by_default: false)
  endforeach
  alias_target('units', units)
endif

if get_option('fuzz')
  fuzzers = []
  foreach source : run_command(list_files, 'fuzzers', check: true).stdout().split()
    fuzzers += executable(import('fs').stem(source), source,
      include_directories: includes,
      c_args: '-Wno-missing-prototypes',
      link_with: core,
      link_args: '-fsanitize=fuzzer',
      dependencies: libraries)
  endforeach
  alias_target('fuzzers', fuzzers)
endif
