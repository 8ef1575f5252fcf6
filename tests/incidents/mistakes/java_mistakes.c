/* The native methods of Caller.java. */
#include <jni.h>
#include <pthread.h>
#include <stdlib.h>

static JNIEnv *remembered_environment;
static jobject remembered;

JNIEXPORT void JNICALL Java_Caller_remember(JNIEnv *env, jclass type, jobject object)
{
    remembered_environment = env;
    remembered = object;
}

JNIEXPORT void JNICALL Java_Caller_useRemembered(JNIEnv *env, jclass type, jint times)
{
    while (times-- > 0)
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

struct session {
    long id;
    jclass type;
};

JNIEXPORT jlong JNICALL Java_Caller_open(JNIEnv *env, jclass type)
{
    struct session *session = calloc(1, sizeof *session);
    session->type = (*env)->FindClass(env, "Caller");
    return (jlong)session;
}

JNIEXPORT void JNICALL Java_Caller_use(JNIEnv *env, jclass type, jlong handle)
{
    (*env)->NewStringUTF(env, "in the same slot");
    (*env)->GetMethodID(env, ((struct session *)handle)->type, "<init>", "()V");
    (*env)->ExceptionClear(env);
}

JNIEXPORT void JNICALL Java_Caller_renewAndCrash(JNIEnv *env, jclass type, jlong handle)
{
    struct session *session = (struct session *)handle;
    session->type = (*env)->FindClass(env, "Caller");
    (*env)->CallStaticVoidMethod(env, session->type, NULL);
    (*env)->ExceptionClear(env);
}

JNIEXPORT void JNICALL Java_Caller_rememberGlobally(JNIEnv *env, jclass type, jobject object,
                                                    jboolean weakly)
{
    remembered = weakly ? (*env)->NewWeakGlobalRef(env, object) : (*env)->NewGlobalRef(env, object);
}

JNIEXPORT void JNICALL Java_Caller_forget(JNIEnv *env, jclass type)
{
    (*env)->DeleteGlobalRef(env, remembered);
}

JNIEXPORT void JNICALL Java_Caller_classOfRemembered(JNIEnv *env, jclass type)
{
    (*env)->GetObjectClass(env, remembered);
    (*env)->ExceptionClear(env);
}

JNIEXPORT void JNICALL Java_Caller_rememberedAndNull(JNIEnv *env, jclass type)
{
    (*env)->GetMethodID(env, (*env)->IsSameObject(env, remembered, NULL) ? type : NULL, "a", "()V");
    (*env)->ExceptionClear(env);
}

static void *find_class_unattached(void *argument)
{
    JavaVM *vm = argument;
    JNIEnv *env = NULL;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6);
    return (*env)->FindClass(env, "Caller");
}

JNIEXPORT void JNICALL Java_Caller_nullEnvironment(JNIEnv *env, jclass type)
{
    JavaVM *vm;
    pthread_t thread;
    (*env)->GetJavaVM(env, &vm);
    pthread_create(&thread, NULL, find_class_unattached, vm);
    pthread_join(thread, NULL);
}

JNIEXPORT void JNICALL Java_Caller_deletedLocal(JNIEnv *env, jclass type)
{
    jclass found = (*env)->FindClass(env, "Caller");
    (*env)->DeleteLocalRef(env, found);
    (*env)->GetMethodID(env, found, "<init>", "()V");
    (*env)->ExceptionClear(env);
}

JNIEXPORT jstring JNICALL Java_Caller_overwriteFirstSlot(JNIEnv *env, jclass type)
{
    return (*env)->NewStringUTF(env, "no class");
}
