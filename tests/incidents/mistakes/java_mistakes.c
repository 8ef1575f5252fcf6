/* The native methods of Caller.java. */
#include <jni.h>

static JNIEnv *remembered_environment;
static jobject remembered;

JNIEXPORT void JNICALL Java_Caller_remember(JNIEnv *env, jclass type, jobject object)
{
    remembered_environment = env;
    remembered = object;
}

JNIEXPORT void JNICALL Java_Caller_useRemembered(JNIEnv *env, jclass type)
{
    (*env)->GetStringUTFChars(env, remembered, NULL);
    (*env)->ExceptionClear(env);
}

JNIEXPORT void JNICALL Java_Caller_useRememberedEnvironment(JNIEnv *own, jclass type)
{
    JNIEnv *env = remembered_environment;
    (*env)->GetMethodID(env, NULL, "<init>", "()V");
    (*env)->ExceptionClear(env);
}

JNIEXPORT void JNICALL Java_Caller_pendingException(JNIEnv *env, jclass type)
{
    jclass missing = (*env)->FindClass(env, "shop/Missing");
    (*env)->GetMethodID(env, missing, "<init>", "()V");
    (*env)->ExceptionClear(env);
}

JNIEXPORT void JNICALL Java_Caller_badArgument(JNIEnv *env, jclass type)
{
    (*env)->GetMethodID(env, NULL, "<init>", "()V");
    (*env)->ExceptionClear(env);
}
