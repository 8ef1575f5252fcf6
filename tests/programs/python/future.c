/* Exports what CPython 3.99 and Ruby 9.9 would be known by, and crashes. */
#include <stdlib.h>

const unsigned long Py_Version = 0x036302f0;
const char ruby_version[] = "9.9.1";

const char *Py_GetVersion(void)
{
    return "3.99.2";
}

void rb_eval_string(void)
{
    abort();
}

int main(void)
{
    rb_eval_string();
}
