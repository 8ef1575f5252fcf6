package probe;

import java.util.LinkedList;
import java.util.List;

/** Runs out of Java heap, and ends as its first argument says. A second adds an exit hook. */
public class Hoard {
    // Half of a heap of 16 MB: the second fails, and leaves room for all that follows.
    static final int LARGE = 1_000_000;
    static List<long[]> kept = new LinkedList<>();

    static void keep(int size) {
        for (;;)
            kept.add(new long[size]); // keep
    }

    static void recover() {
        try {
            keep(LARGE);
        } catch (OutOfMemoryError error) {
            kept = null;
        }
    }

    // Its annotation, signature and `throws` put other tables after that of its handlers.
    @Deprecated
    static <T> void guard(List<T> unused, boolean logs) throws IllegalStateException {
        if (logs) {
            try {
                keep(LARGE);
            } catch (OutOfMemoryError error) {
                kept = null;
                error.printStackTrace();
            }
            return;
        }
        try {
            keep(LARGE);
        } catch (RuntimeException another) {
            kept = null;
        } finally {
            System.out.flush();
        }
    }

    // With the hoard gone, a collection has room to move the error to.
    static void collect() {
        kept = null;
        System.gc();
    }

    public static void main(String[] arguments) {
        if (arguments.length > 1) // by then the exception that ended this thread is garbage
            Runtime.getRuntime().addShutdownHook(new Thread() {
                public void run() {
                    collect();
                }
            });
        switch (arguments[0]) {
        case "large":
            keep(LARGE);
            break;
        case "collects":
            try {
                keep(LARGE);
            } finally {
                collect();
            }
            break;
        case "medium":
            keep(100_000);
            break;
        case "small": // leaves no room in which to print the error
            keep(1);
            break;
        case "recovers-and-throws":
            recover();
            throw new IllegalStateException("another matter");
        case "passes-handlers":
        case "logs-and-throws":
            guard(kept, arguments[0].equals("logs-and-throws"));
            throw new IllegalStateException("another matter");
        case "logs-and-throws-unseen":
            Thread main = Thread.currentThread();
            main.setUncaughtExceptionHandler(new Thread.UncaughtExceptionHandler() {
                public void uncaughtException(Thread thread, Throwable exception) {}
            });
            guard(kept, true);
            throw new IllegalStateException("another matter");
        case "recovers-and-exits":
            recover();
            System.exit(1);
            break;
        default:
            System.exit(3);
        }
    }
}
