/* Calls a function of misuse.c by name: as a program, and as Caller.java's native method. */
#include <dlfcn.h>
#include <jni.h>

static int call(const char *name)
{
    void (*function)(void) = dlsym(dlopen("./libmisuse.so", RTLD_NOW), name);
    function();
    return 0;
}

JNIEXPORT void JNICALL Java_Caller_call(JNIEnv *jni, __attribute__((unused)) jclass type,
                                        jstring name)
{
    call((*jni)->GetStringUTFChars(jni, name, NULL));
}

int main(int argc, char **argv)
{
    return call(argv[argc - 1]);
}
