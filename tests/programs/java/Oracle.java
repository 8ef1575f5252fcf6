// Descends at random through every kind of call that the JVM has, and prints its own stack.
// With "stop" it waits for a line after each stack. With "busy" it prints many, and runs on.
package probe;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Random;

public class Oracle {
    interface Step {
        long take(int depth) throws Throwable;
    }

    static class Plain implements Step {
        public long take(int depth) throws Throwable {
            return descend(depth) + 1;
        }
    }

    static class Locked implements Step {
        public synchronized long take(int depth) throws Throwable {
            return small(depth) + 2;
        }
    }

    static class Base {
        long pass(int depth) throws Throwable {
            return descend(depth) + 3;
        }
    }

    // Loading it deoptimizes every frame on the stack that took Base to have no subclass.
    static class Late extends Base {
        long pass(int depth) {
            return 0;
        }
    }

    static final Random random = new Random(7);
    static final RuntimeException thrown = new IllegalStateException();
    static final Step[] steps = {new Plain(), new Locked(), depth -> descend(depth) + 4};
    static Base base = new Base();
    static Method reflected;
    static MethodHandle handle;
    static Runnable atBottom;
    static long[] numbers = new long[64];

    static native long throughC(int depth);

    static long small(int depth) throws Throwable {
        return smaller(depth) + 5;
    }

    static long smaller(int depth) throws Throwable {
        return descend(depth) + 6;
    }

    static long wide(int depth, long a, long b, long c, long d, long e, long f, double g)
            throws Throwable {
        return descend(depth) + a + b + c + d + e + f + (long) g;
    }

    static long throwing(int depth) throws Throwable {
        numbers[0] = descend(depth);
        throw thrown;
    }

    static long bottom() {
        if (atBottom != null)
            atBottom.run();
        numbers = numbers.clone();
        return numbers[1]++;
    }

    static long descend(int depth) throws Throwable {
        if (depth-- == 0)
            return bottom();
        switch (random.nextInt(10)) {
        case 0:
            return small(depth);
        case 1:
            return wide(depth, 1, 2, 3, 4, 5, 6, 7);
        case 2:
            return throughC(depth);
        case 3:
            return (Long) reflected.invoke(null, depth);
        case 4:
            return (long) handle.invokeExact(depth);
        case 5:
            return base.pass(depth);
        case 6:
            try {
                return throwing(depth);
            } catch (IllegalStateException expected) {
                return 0;
            }
        default:
            return steps[random.nextInt(steps.length)].take(depth);
        }
    }

    static class Witness implements Runnable {
        boolean waits, suspends;
        int stops;

        public void run() {
            if (suspends)
                Thread.yield();
            StringBuilder line = new StringBuilder();
            for (StackTraceElement frame : new Throwable().getStackTrace())
                line.append(frame.getClassName().split("/")[0] + "." + frame.getMethodName() + ":"
                        + Math.max(frame.getLineNumber(), 0) + " ");
            try {
                if (waits && ++stops == 20)
                    Class.forName("probe.Oracle$Late");
                System.out.println(line);
                if (waits && System.in.read() < 0)
                    System.exit(0);
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("probe");
        reflected = Oracle.class.getDeclaredMethod("descend", int.class);
        handle = MethodHandles.lookup().findStatic(
                Oracle.class, "descend", MethodType.methodType(long.class, int.class));
        Witness witness = new Witness();
        witness.waits = !args[0].equals("busy");
        witness.suspends = args[0].equals("suspend");
        for (long round = 0;; round++) {
            if (!witness.waits && round == 300)
                System.out.println("ready");
            atBottom = (witness.waits ? round % 500 == 0 : round < 300) ? witness : null;
            descend(12);
        }
    }
}
