#include "names/command.h"

#include "base/text.h"

enum { USUAL_COMMAND = 60, LONGEST_COMMAND = 90, LONGEST_PATH = 32 };

/* Whether the first word is the program's path, as opposed to a title with a slash in it. */
static bool is_program_path(const struct process *process, const char *word)
{
    const char *name = path_basename(word);
    if (string_equals(name, process->name) ||
        string_equals(name, path_basename(process->executable)))
        return !string_contains(word, ": ") && !string_contains(word, " /");
    if (strchr(word, ' '))
        return process->command.count > 1 && *word == '/';
    return *word == '/' || *word == '.' || string_contains_any(word, "bin/", ":\\");
}

/* Some titles are a whole command in one word. */
static void add_title(struct buffer *out, const char *title)
{
    struct slice first = slice_before(slice_of(title), " ");
    size_t slash = slice_find_last(first, "/");
    buffer_add(out, *title == '/' ? title + slash + 1 : title);
}

static void add_program(struct buffer *out, const struct process *process)
{
    const char *word = process->command.items[0];
    if (is_program_path(process, word))
        text_add_shell_word(out, path_basename(word));
    else
        add_title(out, word);
}

/* The options of interpreters and launchers whose value is the next word. */
static bool takes_value(const char *option)
{
    return string_is_any(option, "-cp", "-classpath", "--class-path", "-p", "--module-path",
                         "--add-modules", "--add-opens", "--add-exports", "--add-reads",
                         "--patch-module", "--enable-native-access", "-W", "-X", "-I", "-r", "-C",
                         "--require", "--import", "--loader", "-t", "--threads", "--procs", "-J",
                         "--sysimage", "-L", "--runtimeconfig", "--depsfile");
}

/* The index of the script or main class, or of the option that names one; 1 if there is none. */
static size_t find_script(const string_list *words)
{
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        if (string_is_any(word, "-m", "--module", "-jar", "-c", "-e") || !strchr("-@", *word))
            return i;
        i += takes_value(word);
    }
    return 1;
}

static void add_argument(struct buffer *out, const struct process *process, const char *word)
{
    word = path_relative_to(word, process->directory);
    buffer_add_char(out, ' ');
    if (*word == '/' && strlen(word) > LONGEST_PATH && *path_basename(word)) {
        buffer_add(out, "…/");
        word = path_basename(word);
    }
    text_add_shell_word(out, word);
}

/* The script is kept whole where it can be, since the end of a class's name is what tells. */
static void add_from_script(struct buffer *out, const struct process *process)
{
    const string_list *words = &process->command;
    size_t script = find_script(words);
    if (script > 1)
        buffer_add(out, " …");
    size_t first_optional = script + 1 + (script < words->count && *words->items[script] == '-');
    for (size_t i = script; i < words->count; i++) {
        size_t before = out->size;
        add_argument(out, process, words->items[i]);
        if (i >= first_optional && out->size > USUAL_COMMAND) {
            buffer_truncate(out, before);
            buffer_add(out, " …");
            return;
        }
    }
}

const char *label_command(struct arena *arena, const struct process *process)
{
    if (process->command.count == 0)
        return process->name ?: path_basename(process->executable) ?: "";

    AUTO_BUFFER struct buffer text = {0};
    add_program(&text, process);
    size_t program_size = text.size;
    for (size_t i = 1; i < process->command.count; i++) {
        buffer_add_char(&text, ' ');
        text_add_shell_word(&text, process->command.items[i]);
    }
    if (text.size > USUAL_COMMAND) {
        buffer_truncate(&text, program_size);
        add_from_script(&text, process);
    }
    struct slice head = utf8_head(buffer_slice(&text), LONGEST_COMMAND);
    return arena_format(arena, "%.*s%s", SLICE_ARGUMENTS(head), head.size < text.size ? "…" : "");
}
