/* Test runners. One that can run another's tests comes before it. */
#include "names/dialect.h"
#include "names/test_runner.h"

/* A node's id is relative to pytest's root directory, so a command selects it by its file. */
DEFINE_DIALECT(pytest) = {
    .title = "pytest",
    .runners = RUNNERS({
        .title = "pytest",
        .language = LANGUAGE_PYTHON,
        .files = WORDS("*/_pytest/runner.py"),
        .id = WORDS("{item._nodeid}"),
        .suite = WORDS("{item.path._str}", "{item.fspath.strpath}"),
        .name = WORDS("{item._nodeid ::(.*)}"),
        .launchers = LAUNCHERS({.command = WORDS("{program}", "-m", "pytest", "{suite}::{name}")}),
    }),
    .worker_words = WORDS("*exec(eval(sys.stdin.readline()))*", "[[]pytest-xdist*"),
};

DEFINE_DIALECT(unittest) = {
    .title = "unittest",
    .runners = RUNNERS({
        .title = "unittest",
        .language = LANGUAGE_PYTHON,
        .files = WORDS("*/unittest/case.py"),
        .id = WORDS("{self.__class__.__module__}.{self.__class__.__name__}.{self._testMethodName}"),
        .parameters = WORDS("[{self._subtest._message}] ({self._subtest.params.maps})",
                            "({self._subtest.params.maps})", "[{self._subtest._message}]"),
        .suite = WORDS("{self.__class__.__name__}"),
        .name = WORDS("{self._testMethodName}"),
        .launchers = LAUNCHERS({.files = WORDS("*/unittest/main.py", "*/django/test/runner.py"),
                                .command = WORDS("{command}", "-k", "*.{suite}.{name}")}),
    }),
};

/* JUnit 4 describes a test as "method[parameters](class)". */
#define JUNIT_4_CLASS "{Description.fDisplayName \\(([^(]*)\\)$}"

/* Both generations have one title, and so the same launchers. */
DEFINE_DIALECT(junit) = {
    .title = "JUnit",
    .runners = RUNNERS(
        {
            .title = "JUnit",
            .language = LANGUAGE_JAVA,
            .functions = WORDS("org.junit.jupiter.engine.descriptor.TestMethodTestDescriptor.*"),
            .id = WORDS("{Test*Descriptor.source.className}#{Test*Descriptor.source.methodName}"),
            /* Any name but the usual one, "method(types)". */
            .parameters = WORDS("{Test*Descriptor.displayName ^([^(]* .*|[^(]*)$}"),
            .suite = WORDS("{Test*Descriptor.source.className}"),
            .name = WORDS("{Test*Descriptor.source.methodName}"),
            .launchers = LAUNCHERS({.functions = WORDS("org.apache.maven.surefire.*"),
                                    .command = WORDS("mvn", "test", "-Dtest={suite}#{name}")},
                                   {.functions = WORDS("org.gradle.*"),
                                    .command = WORDS("gradle", "test", "--tests",
                                                     "{suite}.{name}")}),
        },
        {
            .title = "JUnit",
            .language = LANGUAGE_JAVA,
            .functions = WORDS("org.junit.runners.ParentRunner.runLeaf"),
            .id = WORDS(JUNIT_4_CLASS "#{Description.fDisplayName (.*)\\(}"),
            .suite = WORDS(JUNIT_4_CLASS),
            .name = WORDS("{Description.fDisplayName ^([^[(]*)\\[}[*]",
                          "{Description.fDisplayName (.*)\\(}"),
        }),
    .worker_words = WORDS("*surefirebooter*", "*.surefire.booter.ForkedBooter",
                          "*GradleWorkerMain"),
};

DEFINE_DIALECT(rspec) = {
    .title = "RSpec",
    .runners = RUNNERS({
        .title = "RSpec",
        .language = LANGUAGE_RUBY,
        .files = WORDS("*/rspec/core/example_group.rb"),
        .id = WORDS("{example.rerun_file_path}[{example.scoped_id}] {example.full_description}"),
        .suite = WORDS("{example.rerun_file_path}"),
        .name = WORDS("{example.scoped_id}"),
        .launchers = LAUNCHERS({.files = WORDS("*/bundler/cli/exec.rb"),
                                .command = WORDS("bundle", "exec", "rspec", "{suite}[{name}]")},
                               {.command = WORDS("rspec", "{suite}[{name}]")}),
    }),
};

/* The class of a spec has no name of its own. */
DEFINE_DIALECT(minitest) = {
    .title = "minitest",
    .runners = RUNNERS({
        .title = "minitest",
        .language = LANGUAGE_RUBY,
        .files = WORDS("*/minitest.rb"),
        .id = WORDS("{klass}#{method_name}", "{method_name}"),
        .name = WORDS("{klass}#{method_name}", "{method_name}"),
        .launchers = LAUNCHERS({.command = WORDS("{command}", "--name={name}")}),
    }),
};

/* Test sets nest, and no command selects one. */
DEFINE_DIALECT(julia_test) = {
    .title = "Test",
    .runners = RUNNERS({
        .title = "Test",
        .language = LANGUAGE_JULIA,
        .id = WORDS("{__BASETESTNEXT__.description}"),
    }),
};
