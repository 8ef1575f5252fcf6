// Usage: Caller CASE. Calls libplain.so through JNA, and libjava_mistakes.so, as each case says.
import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;

public class Caller {
    static NativeLibrary library;
    int size = 1;

    static native void remember(Object object);

    static native void useRemembered(int times);

    static native void useRememberedEnvironment();

    static native void pendingException();

    static native void badArgument();

    static native long open();

    static native void use(long session);

    static native void renewAndCrash(long session);

    static native void rememberGlobally(Object object, boolean weakly);

    static native void forget();

    static native void classOfRemembered();

    static native void rememberedAndNull();

    static native void nullEnvironment();

    static native void deletedLocal();

    static native String overwriteFirstSlot();

    static Function plain(String name) {
        library = NativeLibrary.getInstance(new java.io.File("libplain.so").getAbsolutePath());
        return library.getFunction(name);
    }

    static int call(String name, Object... arguments) {
        return plain(name).invokeInt(arguments);
    }

    static int sizeOf(Caller caller) {
        try {
            return caller.size;
        } catch (NullPointerException none) {
            return 0;
        }
    }

    static void staleArgument() {
        remember("text");
        useRemembered(3); // takes the place on the stack to which the reference points
    }

    static void borrowedEnvironment() throws InterruptedException {
        remember(null);
        Thread thread = new Thread(Caller::useRememberedEnvironment);
        thread.start();
        thread.join();
    }

    static void rememberedAndInnocent() {
        remember("text");
        badArgument();
    }

    static void staleOnHeap() {
        use(open());
    }

    static void localOfAnotherThread() throws InterruptedException {
        long session = open();
        Thread thread = new Thread(() -> use(session));
        overwriteFirstSlot();
        thread.start();
        thread.join();
    }

    static void renewedOnHeap() {
        renewAndCrash(open());
    }

    static void deletedGlobal() {
        rememberGlobally("text", false);
        forget();
        classOfRemembered();
    }

    static void clearedWeak() {
        rememberGlobally(new Object(), true);
        System.gc();
        classOfRemembered();
    }

    static void goodGlobal() {
        rememberGlobally("text", false);
        rememberedAndNull();
    }

    static void truncated() {
        call("counter_add", (long) call("counter_open"));
    }

    static void misaligned() {
        call("scale", new Memory(64).share(4));
    }

    static void smallStack() {
        call("fill_buffer");
    }

    static void handlerThatLeaves() {
        call("handle_by_leaving");
        sizeOf(null);
    }

    static void noHandler() {
        call("handle_by_default");
        sizeOf(null);
    }

    static void handlerPutBack() {
        call("handle_for_a_moment");
        sizeOf(null);
    }

    static void handlerRestored() {
        call("handle_and_restore");
        sizeOf(null);
        call("crash");
    }

    static void handlerThatChains() {
        call("handle_by_chaining");
        sizeOf(null);
        call("crash");
    }

    static void handlerAndRealCrash() {
        call("handle_by_raising");
        call("crash");
    }

    static void readerAtExit() {
        call("start_reader");
        System.exit(0);
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("java_mistakes");
        Caller.class.getDeclaredMethod(arguments[0]).invoke(null);
    }
}
