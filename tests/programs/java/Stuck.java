package probe;

import java.util.concurrent.*;

/** Usage: Stuck SCENE. Threads that wait, for good or only in looks. */
public class Stuck {
    static final CountDownLatch never = new CountDownLatch(1);
    static final BlockingQueue<String> orders = new LinkedBlockingQueue<>();
    static final Semaphore tills = new Semaphore(0);
    static final CyclicBarrier both = new CyclicBarrier(2);
    static int made;
    static final ExecutorService workers =
        Executors.newFixedThreadPool(2, job -> new Thread(() -> job.run(), "worker-" + made++));
    final CompletableFuture<String> receipt = new CompletableFuture<>();

    interface Job {
        void run() throws Exception;
    }

    static Thread thread(String name, Job job) {
        return new Thread(() -> {
            try {
                job.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }, name);
    }

    static void rest() throws InterruptedException {
        Thread.sleep(3600_000);
    }

    static void fillExecutor(Job... jobs) {
        for (Job job : jobs)
            workers.submit(() -> {
                both.await();
                job.run();
                return null;
            });
    }

    static void awaitTask() throws Exception {
        workers.submit(() -> 1).get();
    }

    static void awaitStage() {
        CompletableFuture.supplyAsync(() -> 1, workers).thenApply(number -> number).join();
    }

    static class SimplePool {
        final Semaphore free = new Semaphore(2);

        PooledConnection borrow() throws InterruptedException {
            free.acquire();
            return new PooledConnection(this);
        }
    }

    static class PooledConnection {
        final SimplePool pool;
        boolean closed;

        PooledConnection(SimplePool pool) {
            this.pool = pool;
        }
    }

    static final SimplePool pool = new SimplePool();

    static void borrow(boolean leak, Job... jobs) {
        for (Job job : jobs)
            thread("user-" + made++, () -> {
                PooledConnection connection = pool.borrow();
                connection.closed = leak;
                both.await();
                job.run();
            }).start();
    }

    void awaitReceipt() {
        receipt.join();
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        switch (arguments[0]) {
        case "objects":
            thread("orders", () -> orders.take()).start();
            thread("tills", () -> tills.acquire()).start();
            thread("never", () -> never.await()).start();
            thread("receipt", new Stuck()::awaitReceipt).start();
            break;
        case "starved":
            fillExecutor(Stuck::awaitTask, Stuck::awaitStage);
            break;
        case "one_worker_will_finish":
            fillExecutor(Stuck::awaitTask, Stuck::rest);
            break;
        case "exhausted":
            borrow(false, () -> pool.borrow(), () -> pool.borrow());
            break;
        case "one_borrower_will_finish":
            borrow(false, () -> pool.borrow(), Stuck::rest);
            break;
        case "leaked":
            borrow(true, () -> pool.borrow(), () -> pool.borrow());
            break;
        case "lingering":
            workers.submit(() -> 1).get();
            return;
        case "scheduling_after_main":
            Executors.newScheduledThreadPool(1).scheduleAtFixedRate(() -> {}, 1, 1, TimeUnit.HOURS);
            return;
        case "joins_itself_beside_a_timer":
            new java.util.Timer("timer", true).schedule(new java.util.TimerTask() {
                public void run() {}
            }, 3600_000);
            Thread.currentThread().join();
            return;
        case "exit_hook":
            Runtime.getRuntime().addShutdownHook(thread("hook", () -> never.await()));
            System.exit(0);
        }
        rest();
    }
}
