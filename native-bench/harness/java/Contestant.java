import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/** One of the JDK's pools as a contestant. It does the same work, and speaks the same protocol, as those in Rust. */
final class Contestant {
    static final String WORKLOAD = System.getProperty("workload");
    static final int TASKS = Integer.getInteger("tasks");
    static final int WORKERS = Integer.getInteger("workers");
    static final int SUBMITTERS = Integer.getInteger("submitters");
    static final int BATCH = Integer.getInteger("batch");
    static final int LANES = Integer.getInteger("lanes");
    static final int CLOSURE_WORDS = Integer.getInteger("closure_bytes") / Long.BYTES;
    static final long EFFORT = Long.getLong("effort");
    static final int CAPACITY = Integer.getInteger("capacity");

    /** Longs in 128 bytes: the distance that keeps two counters off each other's cache lines. */
    static final int LINE = 16;

    /** Does the work once and returns its answer. */
    interface Round {
        long run() throws Exception;
    }

    public static void main(String[] arguments) throws Exception {
        try {
            serve(round(arguments[0]));
        } catch (Throwable failure) {
            // The pools' threads would keep a failed process alive.
            failure.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    private static void serve(Round round) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in));
        for (String request; (request = requests.readLine()) != null; ) {
            if (request.equals("reset")) {
                System.gc();
                System.out.println("ready");
            } else {
                long start = System.nanoTime();
                long answer = round.run();
                long wall = System.nanoTime() - start;
                System.out.println(wall + " " + Long.toUnsignedString(answer) + " " + Timing.lateness);
            }
        }
    }

    private static Round round(String name) {
        ExecutorService pool = pool(name);
        return switch (WORKLOAD) {
            case "Execute", "CallerRuns", "Block" -> () -> Flat.execute(pool);
            case "ExecuteInside" -> () -> Flat.executeInside(pool);
            case "Submit" -> () -> Flat.submit(pool);
            case "RoundTrip" -> () -> Flat.roundTrips(pool);
            case "InvokeAll" -> () -> Flat.invokeAll(pool);
            case "InvokeAny" -> () -> Flat.invokeAny(pool);
            case "Chain" -> Flat::chain;
            case "Serial" -> Flat.lanes(() -> pool instanceof ForkJoinPool ? new Flat.Lane(pool) : pool(name));
            case "Spawn" -> () -> Flat.spawn(pool);
            case "SpawnInside" -> () -> pool.submit(() -> Flat.spawn(pool)).get();
            case "Fib" -> Recursive.fib((ForkJoinPool) pool);
            case "TreeSum" -> Recursive.treeSum((ForkJoinPool) pool);
            case "Timers" -> () -> Timing.scheduleAndCancel((ScheduledExecutorService) pool);
            case "Lateness" -> () -> Timing.measureLateness((ScheduledExecutorService) pool);
            default -> throw new IllegalArgumentException("no JDK contestant does " + WORKLOAD);
        };
    }

    private static ExecutorService pool(String name) {
        boolean bounded = WORKLOAD.equals("CallerRuns") || WORKLOAD.equals("Block");
        return switch (name) {
            case "jdk-tpe" -> threadPool(new LinkedBlockingQueue<>(bounded ? CAPACITY : Integer.MAX_VALUE));
            case "jdk-tpe-array" -> threadPool(new ArrayBlockingQueue<>(CAPACITY));
            case "jdk-fjp" -> new ForkJoinPool(WORKERS);
            case "jdk-single", "jdk-future" -> Executors.newSingleThreadExecutor();
            case "jdk-virtual" -> Executors.newVirtualThreadPerTaskExecutor();
            case "jdk-scheduled" -> {
                var scheduled = new ScheduledThreadPoolExecutor(WORKERS);
                scheduled.setRemoveOnCancelPolicy(true);
                yield scheduled;
            }
            default -> throw new IllegalArgumentException("there is no contestant " + name);
        };
    }

    private static ExecutorService threadPool(BlockingQueue<Runnable> queue) {
        RejectedExecutionHandler whenFull =
                WORKLOAD.equals("Block") ? Contestant::waitForRoom : new ThreadPoolExecutor.CallerRunsPolicy();
        return new ThreadPoolExecutor(WORKERS, WORKERS, 0, TimeUnit.SECONDS, queue, whenFull);
    }

    private static void waitForRoom(Runnable task, ThreadPoolExecutor pool) {
        try {
            pool.getQueue().put(task);
        } catch (InterruptedException interrupted) {
            throw new RejectedExecutionException(interrupted);
        }
    }

    /** The result of the tiny task with this index. */
    static long valueOf(long index) {
        long value = index + 1;
        for (long step = 0; step < EFFORT; step++) {
            value = (value ^ (value >>> 29)) * 0x9E3779B97F4A7C15L;
        }
        return value;
    }

    /** Counts finished tasks on a cache line for each thread. The thread's id finds it faster than a ThreadLocal. */
    static final class Tally {
        /** Room for the ids of the JVM's own threads, the submitters, the workers and their replacements. */
        private static final int THREADS = 128 + SUBMITTERS + 2 * WORKERS;
        private static final AtomicLongArray LINES = new AtomicLongArray(THREADS * LINE);
        private static final long POLL_NANOS = 50_000;

        static void record(long value) {
            int line = (int) Thread.currentThread().threadId() * LINE;
            LINES.setPlain(line + 1, LINES.getPlain(line + 1) + value);
            LINES.setRelease(line, LINES.getPlain(line) + 1);
        }

        /** Waits for every task of the round, returns the sum of their values and starts afresh. */
        static long collect() {
            while (total(0) < TASKS) {
                LockSupport.parkNanos(POLL_NANOS);
            }
            long sum = total(1);
            for (int line = 0; line < LINES.length(); line += LINE) {
                LINES.setPlain(line, 0);
                LINES.setPlain(line + 1, 0);
            }
            return sum;
        }

        private static long total(int field) {
            long total = 0;
            for (int line = 0; line < LINES.length(); line += LINE) {
                total += LINES.getAcquire(line + field);
            }
            return total;
        }
    }
}
