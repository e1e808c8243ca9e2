import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Workloads of independent tasks. */
final class Flat {
    private static final int TASKS = Contestant.TASKS;
    private static final int BATCH = Contestant.BATCH;
    private static final ExecutorService OTHER_SUBMITTERS = Executors.newFixedThreadPool(Contestant.SUBMITTERS);

    private interface Share {
        long submit(int start, int end) throws Exception;
    }

    /** Where part {@code part} of {@code parts} nearly equal ones starts. */
    private static int boundary(int part, int parts) {
        return (int) ((long) TASKS * part / parts);
    }

    /** Gives each submitter its share of the tasks. The calling thread is the first. */
    private static long fromSubmitters(Share share) throws Exception {
        int parts = Contestant.SUBMITTERS;
        var others = new ArrayList<Future<Long>>();
        for (int part = 1; part < parts; part++) {
            int start = boundary(part, parts), end = boundary(part + 1, parts);
            others.add(OTHER_SUBMITTERS.submit(() -> share.submit(start, end)));
        }
        return share.submit(0, boundary(1, parts)) + sum(others);
    }

    private static long sum(List<Future<Long>> results) throws Exception {
        long sum = 0;
        for (var result : results) {
            sum += result.get();
        }
        return sum;
    }

    private static long[] words(long index) {
        var words = new long[Contestant.CLOSURE_WORDS];
        Arrays.fill(words, index);
        return words;
    }

    private static long valueOf(long[] words) {
        long index = 0;
        for (long word : words) {
            index |= word;
        }
        return Contestant.valueOf(index);
    }

    private static Runnable runnable(long index) {
        if (Contestant.CLOSURE_WORDS == 0) return () -> Contestant.Tally.record(Contestant.valueOf(0));
        if (Contestant.CLOSURE_WORDS == 1) return () -> Contestant.Tally.record(Contestant.valueOf(index));
        var words = words(index);
        return () -> Contestant.Tally.record(valueOf(words));
    }

    private static Callable<Long> callable(long index) {
        if (Contestant.CLOSURE_WORDS == 0) return () -> Contestant.valueOf(0);
        if (Contestant.CLOSURE_WORDS == 1) return () -> Contestant.valueOf(index);
        var words = words(index);
        return () -> valueOf(words);
    }

    private static long executeEach(Executor pool, int start, int end) {
        for (int index = start; index < end; index++) {
            pool.execute(runnable(index));
        }
        return 0;
    }

    static long execute(Executor pool) throws Exception {
        fromSubmitters((start, end) -> executeEach(pool, start, end));
        return Contestant.Tally.collect();
    }

    static long executeInside(Executor pool) {
        for (int part = 0; part < Contestant.WORKERS; part++) {
            int start = boundary(part, Contestant.WORKERS), end = boundary(part + 1, Contestant.WORKERS);
            pool.execute(() -> executeEach(pool, start, end));
        }
        return Contestant.Tally.collect();
    }

    static long submit(ExecutorService pool) throws Exception {
        return fromSubmitters((start, end) -> {
            var results = new ArrayList<Future<Long>>(end - start);
            for (int index = start; index < end; index++) {
                results.add(pool.submit(callable(index)));
            }
            return sum(results);
        });
    }

    static long roundTrips(ExecutorService pool) throws Exception {
        long sum = 0;
        for (int index = 0; index < TASKS; index++) {
            sum += pool.submit(callable(index)).get();
        }
        return sum;
    }

    private static List<Callable<Long>> batch(int first, int step) {
        var tasks = new ArrayList<Callable<Long>>(BATCH);
        for (int member = 0; member < BATCH; member++) {
            tasks.add(callable(first + member * step));
        }
        return tasks;
    }

    static long invokeAll(ExecutorService pool) throws Exception {
        long sum = 0;
        for (int start = 0; start < TASKS; start += BATCH) {
            sum += sum(pool.invokeAll(batch(start, 1)));
        }
        return sum;
    }

    static long invokeAny(ExecutorService pool) throws Exception {
        long sum = 0;
        for (int index = 0; index < TASKS; index++) {
            sum += pool.invokeAny(batch(index, 0));
        }
        return sum;
    }

    static long spawn(ExecutorService virtualThreads) throws Exception {
        var results = new ArrayList<Future<Long>>(TASKS);
        for (int index = 0; index < TASKS; index++) {
            long own = index;
            results.add(virtualThreads.submit(() -> {
                Thread.yield();
                return Contestant.valueOf(own);
            }));
        }
        return sum(results);
    }

    static long chain() {
        var head = new CompletableFuture<Long>();
        var tail = head;
        for (int stage = 0; stage < TASKS; stage++) {
            tail = tail.thenApply(value -> value * 31 + 1);
        }
        head.complete(0L);
        return tail.join();
    }

    /** Deals the tasks out to lanes. A task that runs out of turn spoils the answer. */
    static Contestant.Round lanes(Supplier<Executor> newLane) {
        var lanes = new Executor[Contestant.LANES];
        Arrays.setAll(lanes, lane -> newLane.get());
        var turns = new long[(lanes.length + 1) * Contestant.LINE];
        return () -> {
            Arrays.fill(turns, 0);
            for (int index = 0; index < TASKS; index++) {
                int own = index, lane = index % Contestant.LANES, turn = (lane + 1) * Contestant.LINE;
                lanes[lane].execute(() -> {
                    boolean inOrder = turns[turn] <= own;
                    turns[turn] = own + 1;
                    Contestant.Tally.record(inOrder ? Contestant.valueOf(own) : 0);
                });
            }
            return Contestant.Tally.collect();
        };
    }

    /** The JDK has no lane over a shared pool, so this is the usual lock-free one. */
    static final class Lane implements Executor {
        private final ConcurrentLinkedQueue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        private final AtomicInteger owed = new AtomicInteger();
        private final Executor pool;

        Lane(Executor pool) {
            this.pool = pool;
        }

        @Override
        public void execute(Runnable task) {
            tasks.offer(task);
            if (owed.getAndIncrement() == 0) {
                pool.execute(this::drain);
            }
        }

        private void drain() {
            for (int due = owed.get(); due > 0; due = owed.addAndGet(-due)) {
                for (int task = 0; task < due; task++) {
                    tasks.poll().run();
                }
            }
        }
    }
}
