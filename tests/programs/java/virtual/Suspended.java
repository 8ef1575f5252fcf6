package probe;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;

/** Usage: Suspended SCENE [COUNT]. Virtual threads that wait. */
public class Suspended {
    static final CountDownLatch never = new CountDownLatch(1);
    static final CyclicBarrier both = new CyclicBarrier(2);
    static final ReentrantLock oven = new ReentrantLock(), mixer = new ReentrantLock();
    static final ExecutorService requests = Executors.newVirtualThreadPerTaskExecutor();

    interface Job {
        void run() throws Exception;
    }

    static Thread start(String name, Job job) {
        return Thread.ofVirtual().name(name).start(() -> {
            try {
                job.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        });
    }

    static void takeBoth(ReentrantLock own, ReentrantLock other) throws Exception {
        own.lock();
        both.await();
        other.lock();
    }

    static void enterBoth(Object own, Object other) throws Exception {
        synchronized (own) {
            both.await();
            synchronized (other) {
                never.await();
            }
        }
    }

    static Void handle(CountDownLatch begun) throws InterruptedException {
        begun.countDown();
        new CountDownLatch(1).await();
        return null;
    }

    /** A class's initializer pins its thread in every JDK. */
    static class Pinning {
        static {
            oven.lock();
        }
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
        case "lock_order" -> {
            Thread left = start("left", () -> takeBoth(oven, mixer));
            start("right", () -> takeBoth(mixer, oven));
            start("joiner", () -> left.join());
        }
        case "monitor_order" -> {
            Thread left = start("left", () -> enterBoth("text", 7));
            Thread right = start("right", () -> enterBoth(7, "text"));
            while (left.getState() != Thread.State.BLOCKED || right.getState() != left.getState())
                Thread.sleep(1);
            if (Boolean.getBoolean("collect"))
                System.gc();
        }
        case "awaiting" -> {
            ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
            start("reader", () -> new Socket(server.getInetAddress(), server.getLocalPort())
                                      .getInputStream().read());
            start("sleeper", () -> Thread.sleep(3600_000));
            start("gated", () -> never.await());
        }
        case "pinned" -> {
            Semaphore pinned = new Semaphore(0);
            Thread holder = start("holder", () -> {
                oven.lock();
                pinned.acquire();
            });
            while (holder.getState() != Thread.State.WAITING || !pinned.hasQueuedThreads())
                Thread.sleep(1);
            start("pinner", () -> new Pinning());
            while (!oven.hasQueuedThreads())
                Thread.sleep(1);
            pinned.release();
        }
        case "crowd" -> {
            CountDownLatch begun = new CountDownLatch(Integer.parseInt(arguments[1]));
            for (long i = begun.getCount(); i > 0; i--)
                requests.submit(() -> handle(begun));
            begun.await();
        }
        }
        System.out.println("ready");
        Thread.sleep(3600_000);
    }
}
