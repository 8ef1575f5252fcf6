// Crashes in the way that its argument names. A comment marks each line that a test looks for.
package probe;

import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class Crash {
    static final Unsafe unsafe = findUnsafe();

    static Unsafe findUnsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    static native void callBack();

    static native void fault();

    static native void faultWithoutUnwindInfo();

    static native void damageAndFault(int seed);

    static void calledBack() {
        fault(); // calledBack
    }

    static int peek(long address) {
        return unsafe.getInt(address); // peek
    }

    static int inlinedCaller(long address) {
        return peek(address) + 1; // inlinedCaller
    }

    static int compiledCaller(long address) {
        return inlinedCaller(address) + 1; // compiledCaller
    }

    static void faultInCompiledCode() {
        long address = unsafe.allocateMemory(4);
        for (int i = 0; i <= 30_000; i++)
            compiledCaller(i < 30_000 ? address : 8); // faultInCompiledCode
    }

    static void recurse(int depth, Runnable last) {
        if (depth == 0)
            last.run();
        recurse(depth - 1, last);
    }

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("probe");
        Thread.currentThread().setName("a rather long name, \u00e9\u4e16\ud83d\ude00");
        if (args[0].equals("callback"))
            callBack(); // main
        else if (args[0].equals("compiled"))
            faultInCompiledCode();
        else if (args[0].equals("lost"))
            faultWithoutUnwindInfo();
        else if (args[0].equals("deep"))
            recurse(3000, Crash::fault);
        else
            recurse(20, () -> damageAndFault(Integer.parseInt(args[0])));
    }
}
