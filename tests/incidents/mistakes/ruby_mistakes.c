/* The extension `ruby_mistakes`, for caller.rb. */
#include <pthread.h>
#include <ruby.h>
#include <ruby/thread.h>

static void *make_strings(void *unused)
{
    for (int i = 0; i < 1000; i++)
        rb_funcall(rb_str_new_cstr("text"), rb_intern("upcase"), 0);
    return unused;
}

static void *read_bad_object(void *unused)
{
    return rb_obj_class((VALUE)0x1000) ? unused : "none";
}

static VALUE on_foreign_thread(VALUE self)
{
    pthread_t thread;
    pthread_create(&thread, NULL, make_strings, NULL);
    pthread_join(thread, NULL);
    return Qnil;
}

static VALUE without_lock(VALUE self)
{
    rb_thread_call_without_gvl(read_bad_object, NULL, NULL, NULL);
    return Qnil;
}

static VALUE bad_argument(VALUE self)
{
    read_bad_object(NULL);
    return Qnil;
}

static VALUE listener;

static VALUE listen_to(VALUE self, VALUE function)
{
    listener = function;
    return Qnil;
}

/* A free slot has a link in place of a class, and not every such link leads to a fault. */
static VALUE announce(VALUE self)
{
    if (BUILTIN_TYPE(listener) == T_NONE)
        ((VALUE *)listener)[1] = sizeof(VALUE);
    rb_funcall(listener, rb_intern("call"), 0);
    return Qnil;
}

/* It has the dead object in hand as it faults, and gives it to nobody. */
static VALUE count_listeners(VALUE self)
{
    static volatile VALUE *volatile notes, *volatile total;
    notes = calloc(4, sizeof *notes);
    *notes = listener;
    listener = Qnil;
    VALUE noted = *notes;
    return noted ^ *total;
}

void Init_ruby_mistakes(void)
{
    rb_define_global_function("count_listeners", count_listeners, 0);
    rb_define_global_function("listen_to", listen_to, 1);
    rb_define_global_function("announce", announce, 0);
    rb_define_global_function("on_foreign_thread", on_foreign_thread, 0);
    rb_define_global_function("without_lock", without_lock, 0);
    rb_define_global_function("bad_argument", bad_argument, 0);
}
