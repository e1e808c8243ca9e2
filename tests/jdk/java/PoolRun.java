import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A program on a ThreadPoolExecutor. Each task that reaches a worker waits at a gate until it is released. */
final class PoolRun implements Oracle.Subject {
    private static final long HOUR = TimeUnit.HOURS.toNanos(1);

    private final List<Task> tasks = new ArrayList<>();
    private ThreadPoolExecutor pool;
    private int rejections;

    private final class Task implements Runnable {
        final int id = tasks.size();
        final String ending;
        final Semaphore gate = new Semaphore(0);
        /** Null for a task given to {@code execute}. */
        final FutureTask<Integer> future;
        String progress = "new";
        boolean mayOvertake;
        boolean discarded;

        Task(String ending, boolean hasFuture) {
            this.ending = ending;
            this.future = hasFuture ? new FutureTask<>(this::body) : null;
        }

        @Override
        public void run() {
            if (mayOvertake && pool.getQueue().poll() instanceof Task oldest) {
                Difference.OLDEST_FIRST.allow();
                mayOvertake = false;
                pool.getQueue().add(this);
                oldest.run();
            } else if (future != null) {
                future.run();
            } else {
                body();
            }
        }

        int body() {
            if (Thread.currentThread().isVirtual()) {
                progress = "running";
                gate.acquireUninterruptibly();
                progress = Thread.currentThread().isInterrupted() ? "interrupted" : "ended";
            } else {
                progress = "inline";
            }
            if (!ending.equals("value")) {
                throw new Planned(ending);
            }
            return id;
        }

        @Override
        public String toString() {
            String outcome = future == null ? "unseen" : discarded ? "rejected" : Planned.outcomeOf(future);
            return id + ":" + progress + ":" + outcome;
        }
    }

    @Override
    public String apply(Oracle.Words step) {
        try {
            return String.valueOf(perform(step));
        } catch (IllegalArgumentException error) {
            return "invalid";
        }
    }

    private Object perform(Oracle.Words step) {
        switch (step.verb()) {
            case "build" -> build(step.number(1), step.number(2), step.word(3), step.word(4));
            case "submit", "execute" -> {
                return submit(new Task(step.word(1), step.verb().equals("submit")));
            }
            case "release" -> {
                List<Task> running = tasks.stream().filter(task -> task.progress.equals("running")).toList();
                if (!running.isEmpty()) {
                    running.get(step.number(1) % running.size()).gate.release();
                }
            }
            case "cancel" -> {
                return !tasks.isEmpty() && cancel(tasks.reversed().get(step.number(1) % tasks.size()));
            }
            case "resize" -> resize(step.number(1), step.number(2));
            case "keep_alive" -> pool.setKeepAliveTime(
                    switch (step.word(1)) {
                        case "zero" -> 0;
                        case "instant" -> 1;
                        default -> HOUR;
                    },
                    TimeUnit.NANOSECONDS);
            case "core_timeout" -> pool.allowCoreThreadTimeOut(step.flag(1));
            case "prestart" -> {
                return pool.prestartCoreThread();
            }
            case "prestart_all" -> {
                return pool.prestartAllCoreThreads();
            }
            case "shutdown" -> pool.shutdown();
            case "shutdown_now" -> {
                return shutdownNow(step.word(1).equals("run"));
            }
            default -> throw new UnsupportedOperationException(step.verb());
        }
        return "ok";
    }

    private void build(int core, int max, String capacity, String policy) {
        BlockingQueue<Runnable> queue = switch (capacity) {
            case "unbounded" -> new LinkedBlockingQueue<>();
            case "handoff" -> new SynchronousQueue<>();
            default -> new ArrayBlockingQueue<>(Integer.parseInt(capacity));
        };
        RejectedExecutionHandler handler = switch (policy) {
            case "abort" -> new ThreadPoolExecutor.AbortPolicy();
            case "caller_runs" -> new ThreadPoolExecutor.CallerRunsPolicy();
            case "discard" -> new ThreadPoolExecutor.DiscardPolicy();
            default -> new ThreadPoolExecutor.DiscardOldestPolicy();
        };
        var built = new ThreadPoolExecutor(core, max, HOUR, TimeUnit.NANOSECONDS, queue, Threads.FACTORY,
                (task, _) -> reject((Task) task, handler));
        requireReachable(core, max, queue);
        pool = built;
    }

    private static void requireReachable(int core, int max, BlockingQueue<Runnable> queue) {
        if (queue instanceof LinkedBlockingQueue && max > Math.max(core, 1)) {
            Difference.UNREACHABLE_MAX.allow();
            throw new IllegalArgumentException();
        }
    }

    private void reject(Task task, RejectedExecutionHandler handler) {
        if (pool.isShutdown() && !(handler instanceof ThreadPoolExecutor.AbortPolicy)) {
            Difference.SHUTDOWN_ALWAYS_REFUSES.allow();
            handler = new ThreadPoolExecutor.AbortPolicy();
        }
        if (handler instanceof ThreadPoolExecutor.DiscardOldestPolicy) {
            if (pool.getQueue().peek() instanceof Task oldest) {
                settleDiscarded(oldest);
            } else {
                Difference.NOTHING_TO_EVICT.allow();
                handler = new ThreadPoolExecutor.DiscardPolicy();
            }
        }
        if (handler instanceof ThreadPoolExecutor.DiscardPolicy) {
            settleDiscarded(task);
        }
        if (!(handler instanceof ThreadPoolExecutor.CallerRunsPolicy)) {
            rejections++;
        }
        handler.rejectedExecution(task, pool);
    }

    private static void settleDiscarded(Task task) {
        Difference.DISCARDED_TASK_SETTLES.allow();
        task.discarded = true;
    }

    private String submit(Task task) {
        try {
            pool.execute(task);
        } catch (RejectedExecutionException error) {
            return pool.isShutdown() ? "refused shutdown" : "refused full";
        } catch (Planned failure) {
            Difference.INLINE_PANIC_IS_REPORTED.allow();
        }
        task.mayOvertake = !pool.getQueue().contains(task);
        tasks.add(task);
        return "accepted";
    }

    private boolean cancel(Task task) {
        if (task.future == null || task.discarded || !task.future.cancel(true)) {
            return false;
        }
        if (pool.remove(task)) {
            Difference.CANCEL_FREES_PLACE.allow();
        }
        return true;
    }

    private void resize(int core, int max) {
        if (max < 1 || max < core) {
            // Let the JDK itself say that the pair is wrong, before either setter has changed anything.
            new ThreadPoolExecutor(core, max, 0, TimeUnit.SECONDS, new SynchronousQueue<>());
        }
        requireReachable(core, max, pool.getQueue());
        if (core > pool.getMaximumPoolSize()) {
            Difference.ONE_RESIZE.allow();
            pool.setMaximumPoolSize(max);
        }
        pool.setCorePoolSize(core);
        pool.setMaximumPoolSize(max);
    }

    /** Runs the first task returned, if asked to, which shows their order. Drops the others. */
    private int shutdownNow(boolean runFirst) {
        List<Runnable> returned = pool.shutdownNow();
        for (Runnable each : returned) {
            Task task = (Task) each;
            if (runFirst && each == returned.getFirst()) {
                try {
                    task.run();
                } catch (Planned failure) {
                    Difference.INLINE_PANIC_IS_REPORTED.allow();
                }
            } else if (task.future != null && task.future.cancel(false)) {
                Difference.DROPPED_JOB_CANCELS.allow();
            }
        }
        return returned.size();
    }

    @Override
    public String observe() {
        if (pool == null) {
            return "no pool";
        }
        return "threads " + pool.getPoolSize()
                + " active " + pool.getActiveCount()
                + " idle " + (pool.getPoolSize() - pool.getActiveCount())
                + " largest " + pool.getLargestPoolSize()
                + " queued " + pool.getQueue().size()
                + " completed " + pool.getCompletedTaskCount()
                + " rejected " + rejections
                + " shutdown " + pool.isShutdown()
                + " terminated " + pool.isTerminated()
                + " tasks " + tasks.stream().map(Task::toString).collect(Collectors.joining(" "));
    }
}
