/* The native methods of Oracle and Crash. */
#include <jni.h>
#include <stdint.h>
#include <stdlib.h>

static int *volatile nowhere;

JNIEXPORT jlong JNICALL Java_probe_Oracle_throughC(JNIEnv *env, jclass class, jint depth)
{
    static jmethodID descend;
    if (!descend)
        descend = (*env)->GetStaticMethodID(env, class, "descend", "(I)J");
    return (*env)->CallStaticLongMethod(env, class, descend, depth) + 1;
}

JNIEXPORT void JNICALL Java_probe_Crash_callBack(JNIEnv *env, jclass class)
{
    jmethodID method = (*env)->GetStaticMethodID(env, class, "calledBack", "()V");
    (*env)->CallStaticVoidMethod(env, class, method);
    abort();
}

JNIEXPORT void JNICALL Java_probe_Crash_fault(void)
{
    *nowhere = 1;
}

/* It leaves an unwinder nothing to go by: no CFI, no frame pointer, and no return address. */
__asm__(
    ".text\n"
    ".globl Java_probe_Crash_faultWithoutUnwindInfo\n"
    ".type Java_probe_Crash_faultWithoutUnwindInfo, @function\n"
    "Java_probe_Crash_faultWithoutUnwindInfo:\n"
#ifdef __aarch64__
    "    mov x29, xzr\n"
    "    mov x30, xzr\n"
    "    str xzr, [x29]\n"
#else
    "    xor %ebp, %ebp\n"
    "    mov %rbp, (%rsp)\n"
    "    mov %rbp, (%rbp)\n"
#endif
    ".size Java_probe_Crash_faultWithoutUnwindInfo, . - Java_probe_Crash_faultWithoutUnwindInfo");

/* Shuffles the Java frames above it, and the JavaThread around `env`: loops, and plausible junk. */
JNIEXPORT void JNICALL Java_probe_Crash_damageAndFault(JNIEnv *env,
                                                       __attribute__((unused)) jclass class,
                                                       jint seed)
{
    enum { WORDS = 200 };
    volatile uintptr_t *stack = (uintptr_t *)__builtin_frame_address(0) + 2;
    volatile uintptr_t *thread = (uintptr_t *)env - WORDS / 4;
    srand(seed);
    for (int i = 0; i < 30; i++) {
        stack[rand() % WORDS] = stack[rand() % WORDS];
        thread[rand() % (WORDS / 2)] = thread[rand() % (WORDS / 2)];
    }
    *nowhere = 1;
}
