/* The engines that backtrack, and so can take for ever on a short text. */
#include "names/dialect.h"

#define MATCHING .part = PART_MATCHING

DEFINE_DIALECT(regex) = {
    .title = "a regular expression",
    .rules = RULES(
        {.functions = WORDS("sre_ucs[124]_match*", "onig_search*", "onig_match*", "pcre_exec",
                            "pcre2_match_*", "pcre2_jit_match_*", "std::__detail::__regex_algo*",
                            "v8::internal::IrregexpInterpreter::Match*"),
         MATCHING},
        {LANGUAGE_PYTHON,
         .functions = WORDS("match", "fullmatch", "search", "sub", "subn", "findall", "split"),
         .files = WORDS("*/python3*/re/__init__.py", "*/python3*/re.py"), MATCHING},
        {LANGUAGE_JAVA, .functions = WORDS("java.util.regex.Matcher.*"), MATCHING},
        {LANGUAGE_JAVASCRIPT, .functions = WORDS("RegExp"), .native_method = true, MATCHING},
        {LANGUAGE_DOTNET, .functions = WORDS("System.Text.RegularExpressions.Regex.Run*"),
         MATCHING}),
};
