/* A tree of stacks as nested lists. reports.js searches it. */
#include "base/text.h"
#include "output/html/parts.h"

enum { MOST_MEMBERS_UNFOLDED = 12 };

static void add_members(struct buffer *out, const struct branch *leaf)
{
    size_t listed = leaf->members.count;
    if (listed == 0)
        return;
    bool folded = listed > MOST_MEMBERS_UNFOLDED;
    if (folded && listed < leaf->count)
        html_add(out, "<details class=\"roll\"><summary>The first %s; --full lists all</summary>",
                 text_count(listed, "name").text);
    else if (folded)
        html_add(out, "<details class=\"roll\"><summary>%s</summary>",
                 text_count(listed, "name").text);
    html_add(out, "<ul class=\"members\">");
    vector_for_each (member, &leaf->members) {
        if (member->value)
            html_add(out, "<li class=\"own\">%s <code>%s</code></li>", member->name, member->value);
        else
            html_add(out, "<li>%s</li>", member->name);
    }
    html_add(out, folded ? "</ul></details>\n" : "</ul>\n");
}

static void add_fork(struct buffer *out, const branch_list *branches, bool leaves_open)
{
    if (branches->count == 0)
        return;
    html_add(out, "<ul class=\"fork\">");
    vector_for_each (branch, branches) {
        html_add(out, "<li><details class=\"branch%s\" data-count=\"%zu\"%s>",
                 branch->failing ? " failing" : "", branch->count,
                 leaves_open || branch->branches.count > 0 ? " open" : "");
        html_add(out, "<summary><b>%s</b> <code>%s</code></summary>\n", branch->stack.title,
                 branch->hint);
        html_add_stack(out, &branch->stack, FOLDS_OPEN_OUTERMOST_FIRST);
        add_members(out, branch);
        add_fork(out, &branch->branches, leaves_open);
        html_add(out, "</details></li>\n");
    }
    html_add(out, "</ul>");
}

static void add_tree(struct buffer *out, const struct tree_view *tree, const char *class_name,
                     bool leaves_open)
{
    html_add(out, "<section class=\"tree %s\"><h2>%s</h2><div class=\"card\">", class_name,
             tree->title);
    add_fork(out, &tree->branches, leaves_open);
    html_add(out, "</div></section>\n");
}

void html_add_thread_tree(struct buffer *out, const struct tree_view *tree)
{
    add_tree(out, tree, "threads", false);
}

void html_add_job_tree(struct buffer *out, const struct tree_view *tree)
{
    add_tree(out, tree, "job", true);
}
