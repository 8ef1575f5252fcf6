package probe;

import java.util.LinkedList;
import java.util.List;

/** Runs out of Java heap, and ends as its argument says. */
public class Hoard {
    static List<long[]> kept = new LinkedList<>();

    static void keep(int size) {
        for (;;)
            kept.add(new long[size]); // keep
    }

    static void recover() {
        try {
            keep(100_000);
        } catch (OutOfMemoryError error) {
            kept = null;
        }
    }

    // Its annotation, signature and `throws` put other tables after that of its handlers.
    @Deprecated
    static <T> void guard(List<T> unused, boolean logs) throws IllegalStateException {
        if (logs) {
            try {
                keep(100_000);
            } catch (OutOfMemoryError error) {
                kept = null;
                error.printStackTrace();
            }
            return;
        }
        try {
            keep(100_000);
        } catch (RuntimeException another) {
            kept = null;
        } finally {
            System.out.flush();
        }
    }

    public static void main(String[] arguments) {
        switch (arguments[0]) {
        case "large":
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
        case "recovers-and-exits":
            recover();
            System.exit(1);
            break;
        default:
            System.exit(3);
        }
    }
}
