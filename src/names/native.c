/* The names of C, C++, Rust and Objective-C functions. */
#include "names/names.h"

#include "base/buffer.h"
#include "names/generated.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it, wrongly */
#include <libiberty/demangle.h>

/* libiberty's time and stack grow fast with the length, and real symbols are shorter. */
enum { LONGEST_MANGLED = 4096, LONGEST_DEMANGLED = 16 * KIB };

static const char *const compiler_suffixes[] = {
    ".isra.",  ".constprop.", ".part.",        ".cold",    ".lto_priv.", ".llvm.", ".localalias",
    ".clone.", ".__uniq.",    ".specialized.", " [clone ", "$VARIANT$",  NULL,
};

static struct slice without_suffixes(struct slice symbol)
{
    for (const char *const *suffix = compiler_suffixes; *suffix; suffix++)
        symbol = slice_before(symbol, *suffix);
    /* A version, "memcpy@@GLIBC_2.14", or "@plt". */
    size_t at = slice_find(symbol, "@");
    return at == 0 ? symbol : slice_head(symbol, at);
}

static void collect(const char *piece, size_t size, void *buffer)
{
    struct buffer *out = buffer;
    if (out->size < LONGEST_DEMANGLED)
        buffer_add_bytes(out, piece, size);
}

static bool demangle(struct buffer *out, struct slice symbol, int options)
{
    if (symbol.size > LONGEST_MANGLED)
        return false;
    AUTO_BUFFER struct buffer mangled = {0};
    buffer_add_slice(&mangled, symbol);

    /* Rust's older symbols are valid C++ too, so Rust goes first. */
    if (rust_demangle_callback(buffer_string(&mangled), options, collect, out))
        return true;
    buffer_truncate(out, 0);
    return cplus_demangle_v3_callback(buffer_string(&mangled), options, collect, out);
}

/* "tiles::main::h5b1f0c9e2a7d4483", which a demangler for C++ has made of a symbol of Rust's. */
static bool has_rust_hash(struct slice name)
{
    enum { HASH_DIGITS = 16 };
    struct slice tail = slice_from(name, name.size - MIN(name.size, strlen("::h") + HASH_DIGITS));
    return slice_skip(&tail, "::h") && slice_take_while(&tail, char_is_hex).size == HASH_DIGITS;
}

/* Mangled again, such a name can have its hash and its "$LT$" undone. */
static bool demangle_as_rust(struct buffer *out, struct slice name)
{
    AUTO_BUFFER struct buffer mangled = {0};
    buffer_add(&mangled, "_ZN");
    for (struct slice part; slice_take_until(&name, "::", &part);)
        buffer_format(&mangled, "%zu%.*s", part.size, SLICE_ARGUMENTS(part));
    buffer_format(&mangled, "%zu%.*sE", name.size, SLICE_ARGUMENTS(name));
    return demangle(out, buffer_slice(&mangled), DMGL_NO_OPTS);
}

/* The length of "operator<<", "operator()" or "operator new[]" at the front, or 0. */
static size_t operator_length(struct slice text)
{
    struct slice rest = text;
    if (!slice_skip(&rest, "operator") || char_is_word(slice_at(rest, 0)))
        return 0;
    if (slice_skip(&rest, "()"))
        return text.size - rest.size;
    if (slice_starts_with(rest, " "))
        return slice_before(text, "(").size;
    while (rest.size > 0 && strchr("+-*/%^&|~!=<>,[]", rest.data[0]) &&
           !slice_starts_with(rest, "[abi:"))
        rest = slice_from(rest, 1);
    slice_skip(&rest, " "); /* before template arguments: "operator<< <char>" */
    return text.size - rest.size;
}

/* The offset just past the bracket that closes the one at the front, or the end. */
static size_t bracket_length(struct slice text)
{
    size_t depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        size_t skipped = text.data[i] == 'o' ? operator_length(slice_from(text, i)) : 0;
        if (skipped)
            i += skipped - 1;
        else if (strchr("(<{[", text.data[i]))
            depth++;
        else if (strchr(")>}]", text.data[i]) && slice_at(text, i - 1) != '-' && --depth == 0)
            return i + 1;
    }
    return text.size;
}

/* Whether a name goes on after a parenthesis, as in "f(int) const::{lambda()#1}::operator()". */
static bool scope_follows(struct slice *rest)
{
    struct slice after = *rest;
    slice_skip(&after, " const");
    if (!slice_starts_with(after, "::"))
        return false;
    *rest = after;
    return true;
}

/* Whether what follows a space is parameters or a qualifier, and not the name after a type. */
static bool name_is_over(struct slice rest)
{
    if (slice_starts_with(rest, "("))
        return !slice_starts_with(rest, "(anonymous namespace)") &&
               !slice_contains(slice_from(rest, bracket_length(rest)), "(");
    return slice_is(rest, "const") || slice_starts_with(rest, "[");
}

/* Adds the qualified name in a C++ signature, without what stands before and after it. */
static void add_qualified_name(struct buffer *out, struct slice rest)
{
    while (rest.size > 0) {
        char c = rest.data[0];
        size_t length = c == 'o' ? operator_length(rest) : 0;
        if (length == 0 && char_is_word(c))
            length = slice_take_while(&(struct slice){rest.data, rest.size}, char_is_word).size;
        if (slice_starts_with(rest, "`anonymous namespace'")) /* Microsoft's spelling */
            length = strlen("`anonymous namespace'");
        if (length == 0)
            length = strchr("(<{[", c) ? bracket_length(rest) : 1;
        struct slice piece = slice_head(rest, length);
        rest = slice_from(rest, length);

        if (c == '(' && !slice_is(piece, "(anonymous namespace)")) {
            if (out->size > 0 && !scope_follows(&rest))
                return;
        } else if (c == ' ' && name_is_over(rest)) {
            return;
        } else if (c == ' ' || ((c == '*' || c == '&') && out->size == 0)) {
            buffer_truncate(out, 0); /* that was the return type */
        } else if (!slice_starts_with(piece, "[abi:")) {
            buffer_add_slice(out, piece);
        }
    }
}

/* "-[Cart total]", also inside a block's name; but not "operator+[abi:cxx11]". */
static bool is_objective_c(struct slice symbol)
{
    return slice_contains_any(symbol, WORDS("-[", "+[")) && !slice_contains(symbol, "[abi:");
}

static bool is_mangled(struct slice symbol)
{
    return slice_starts_with(symbol, "_Z") || slice_starts_with(symbol, "_R");
}

const char *name_native(struct arena *arena, struct slice symbol)
{
    symbol = slice_trim(symbol);
    if (symbol.size == 0 || slice_is_any(symbol, WORDS("??", "???", "n/a", "(null)", "(unknown)")))
        return NULL;
    if (is_objective_c(symbol))
        return arena_slice(arena, symbol);

    symbol = without_suffixes(symbol);
    if (slice_starts_with(symbol, "__Z")) /* Mach-O adds an underscore */
        symbol = slice_from(symbol, 1);
    slice_skip(&symbol, "__GI_"); /* glibc's alias for calls from within itself */

    AUTO_BUFFER struct buffer demangled = {0};
    if (is_mangled(symbol) && demangle(&demangled, symbol, DMGL_NO_OPTS))
        symbol = buffer_slice(&demangled);
    else if (has_rust_hash(symbol) && demangle_as_rust(&demangled, symbol))
        return arena_slice(arena, buffer_slice(&demangled));
    if (slice_starts_with(symbol, "<")) /* Rust's "<T as Trait>::f", or "<unknown>" */
        return arena_slice(arena, symbol);

    AUTO_BUFFER struct buffer name = {0};
    add_qualified_name(&name, symbol);
    return arena_slice(arena, name.size ? slice_trim(buffer_slice(&name)) : symbol);
}

const char *name_type(struct arena *arena, const char *mangled)
{
    struct slice name = slice_of(mangled);
    slice_skip(&name, "*"); /* gcc's mark for a type that is local to its file */
    AUTO_BUFFER struct buffer demangled = {0};
    bool understood = demangle(&demangled, name, DMGL_TYPES | DMGL_PARAMS);
    return arena_slice(arena, understood ? buffer_slice(&demangled) : name);
}

static enum language language_of_symbol(struct slice symbol, const char *function)
{
    enum { RUST_HASH = sizeof "17h0123456789abcdefE" - 1 };
    if (is_objective_c(symbol))
        return LANGUAGE_OBJECTIVE_C;
    if (!string_contains(function, "::") && !slice_starts_with_any(symbol, WORDS("_Z", "__Z")))
        return LANGUAGE_UNKNOWN;

    symbol = without_suffixes(symbol);
    bool rust = slice_starts_with(symbol, "_R") || has_rust_hash(symbol) ||
                (symbol.size > RUST_HASH &&
                 slice_starts_with(slice_from(symbol, symbol.size - RUST_HASH), "17h"));
    return rust ? LANGUAGE_RUST : LANGUAGE_CXX;
}

void frame_set_symbol(struct arena *arena, struct frame *frame, struct slice symbol)
{
    symbol = slice_trim(symbol);
    const char *julia = name_julia(arena, symbol, NULL);
    const char *numba = name_numba(arena, symbol);
    const char *function = julia ?: numba ?: name_native(arena, symbol);
    frame->function = name_cython(arena, function, frame->module) ?: function;
    bool differs = frame->function && !slice_is(symbol, frame->function);
    frame->symbol = differs ? arena_slice(arena, symbol) : NULL;
    if (frame->language == LANGUAGE_UNKNOWN && !numba)
        frame->language = julia ? LANGUAGE_JULIA : language_of_symbol(symbol, frame->function);
}
