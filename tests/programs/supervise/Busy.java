import java.util.concurrent.locks.ReentrantLock;

/**
 * Threads add to a sum under two locks, round after round, until a line comes in. They also take
 * null pointer exceptions, which compiled code raises through SIGSEGV.
 */
public class Busy {
    static final int THREADS = 3, STEPS = 5000, NULL_EVERY = 1000;
    static final ReentrantLock lock = new ReentrantLock();
    static long sum, nulls;

    static synchronized void add(String number) {
        try {
            sum += Integer.parseInt(number.trim());
        } catch (NullPointerException expected) {
            nulls++;
        }
    }

    static void addAll() {
        for (int step = 0; step < STEPS; step++) {
            lock.lock();
            add(Integer.toString(step));
            lock.unlock();
            add(step % NULL_EVERY == 0 ? null : "0");
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        while (System.in.available() == 0) {
            sum = nulls = 0;
            Thread[] threads = new Thread[THREADS];
            for (int i = 0; i < THREADS; i++) {
                threads[i] = new Thread(Busy::addAll);
                threads[i].start();
            }
            for (Thread thread : threads) {
                thread.join();
            }
            if (sum != (long) THREADS * STEPS * (STEPS - 1) / 2 || nulls != THREADS * STEPS / NULL_EVERY) {
                throw new AssertionError("wrong sum");
            }
        }
        System.out.println("all right");
    }
}
