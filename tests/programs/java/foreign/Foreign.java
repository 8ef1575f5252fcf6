// Calls C, is called back, and crashes in C again, all without JNI. It needs JDK 22.
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

public class Foreign {
    static final Linker linker = Linker.nativeLinker();

    static MethodHandle function(String name, FunctionDescriptor signature) {
        return linker.downcallHandle(linker.defaultLookup().find(name).get(), signature);
    }

    static int compare(long key, long item) {
        try {
            return (int) function("atoi", FunctionDescriptor.of(JAVA_INT, JAVA_LONG)).invoke(key);
        } catch (Throwable failure) {
            return 0;
        }
    }

    public static void main(String[] args) throws Throwable {
        FunctionDescriptor comparison = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG);
        MemorySegment callback = linker.upcallStub(
                MethodHandles.lookup().findStatic(Foreign.class, "compare", comparison.toMethodType()),
                comparison, Arena.global());
        function("bsearch", FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS))
                .invoke(8L, 8L, 1L, 1L, callback);
    }
}
