// With "stuck", threads wait for each other in every way that Java has. With "contended", they
// only compete. Any further argument is a number of threads that queue for one monitor.
package probe;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

public class Locks {
    interface Job {
        void run() throws Exception;
    }

    static class Ledger {}

    static final Phaser bothInitializing = new Phaser(2);

    static class Hen {
        static {
            bothInitializing.arriveAndAwaitAdvance();
            new Egg();
        }
    }

    static class Egg {
        static {
            bothInitializing.arriveAndAwaitAdvance();
            new Hen();
        }
    }

    static Thread start(String name, Job job) {
        Thread thread = new Thread(null, () -> {
            try {
                job.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        }, name, 256 << 10);
        thread.start();
        return thread;
    }

    // Returns once the thread waits, so that the next one finds its locks taken.
    static Thread block(String name, Job job) throws InterruptedException {
        Thread thread = start(name, job);
        while (thread.getState() == Thread.State.RUNNABLE)
            Thread.sleep(1);
        return thread;
    }

    static void getStuck(int queued) throws InterruptedException {
        Ledger ledger = new Ledger();
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch lockTaken = new CountDownLatch(1);
        Thread first = block("has-monitor", () -> {
            synchronized (ledger) {
                lockTaken.await();
                lock.lock();
            }
        });
        block("has-lock", () -> {
            lock.lock();
            synchronized (ledger) {}
        });
        lockTaken.countDown();

        block("joiner", () -> {
            synchronized (Locks.class) {
                first.join();
            }
        });
        block("wants-class", () -> {
            synchronized (Locks.class) {}
        });
        block("patient", () -> lock.tryLock(1, TimeUnit.HOURS));

        Object signal = new Object();
        block("notified", () -> {
            synchronized (signal) {
                signal.wait();
            }
        });
        block("notifier", () -> {
            synchronized (signal) {
                signal.notify();
                new CountDownLatch(1).await();
            }
        });

        ReentrantReadWriteLock table = new ReentrantReadWriteLock();
        block("upgrader", () -> {
            table.readLock().lock();
            table.writeLock().lock();
        });

        ReentrantLock abandoned = new ReentrantLock();
        start("leaver", abandoned::lock).join();
        block("orphan", abandoned::lock);

        start("hen", Hen::new);
        start("egg", Egg::new);
        for (int i = 0; i < queued; i++)
            start("queued-" + i, () -> {
                synchronized (ledger) {}
            });
    }

    static long counter;

    static void compete() {
        Object outer = new Object(), inner = new Object();
        ReentrantLock lock = new ReentrantLock(true);
        for (int i = 0; i < 4; i++)
            start("worker-" + i, () -> {
                for (;;) {
                    synchronized (outer) {
                        lock.lock();
                        synchronized (inner) {
                            inner.notifyAll();
                        }
                        lock.unlock();
                    }
                    synchronized (inner) {
                        counter++;
                    }
                    lock.lock();
                    lock.unlock();
                }
            });
    }

    public static void main(String[] args) throws InterruptedException {
        if (args[0].equals("stuck"))
            getStuck(args.length > 1 ? Integer.parseInt(args[1]) : 0);
        else
            compete();
        System.gc(); // so that what the threads refer to has moved
        System.out.println("ready");
    }
}
