import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Fails in the way that its argument names, so that the JVM writes a log of its own. */
public class Failures {
    static final CountDownLatch bothHoldOne = new CountDownLatch(2);

    static void meet() {
        bothHoldOne.countDown();
        while (bothHoldOne.getCount() > 0)
            Thread.yield();
    }

    static void scribble() throws Exception {
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).putInt(16, 1);
    }

    static void hoard() {
        List<byte[]> kept = new ArrayList<>();
        for (;;)
            kept.add(new byte[1 << 20]);
    }

    /** Two threads of one name, of which one holds a monitor and the other a ReentrantLock. */
    static void deadlock() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        Object monitor = new Object();
        Thread first = new Thread(() -> {
            lock.lock();
            meet();
            synchronized (monitor) {}
        }, "twin");
        Thread second = new Thread(() -> {
            synchronized (monitor) {
                meet();
                lock.lock();
            }
        }, "twin");
        first.start();
        second.start();
        while (first.getState() != Thread.State.BLOCKED || second.getState() != Thread.State.WAITING)
            Thread.sleep(5);
        System.out.println("ready");
        first.join();
    }

    public static void main(String[] arguments) throws Exception {
        Failures.class.getDeclaredMethod(arguments[0]).invoke(null);
    }
}
