import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;

/** A program on a one-thread ScheduledThreadPoolExecutor, whose thread is held until the step {@code open}. */
final class TimerRun implements Oracle.Subject {
    private static final long HOUR = Duration.ofHours(1).toNanos();

    private final List<Future<?>> timers = new ArrayList<>();
    private final List<Integer> order = new ArrayList<>();
    private ScheduledThreadPoolExecutor pool;
    private Semaphore gate;
    private long allDue;

    @Override
    public String apply(Oracle.Words step) throws InterruptedException {
        switch (step.verb()) {
            case "build" -> {
                // The order is defined only if every timer is set within one tick.
                long tick = Duration.ofMillis(1).toNanos();
                while (!build(step, tick)) {
                    pool.shutdownNow();
                    tick *= 2;
                }
            }
            case "elapse" -> Thread.sleep(Duration.ofNanos(allDue - System.nanoTime()));
            case "open" -> gate.release();
            case "cancel" -> {
                Future<?> timer = timers.get(step.number(1));
                boolean cancelled = timer.cancel(true);
                if (cancelled && pool.remove((Runnable) timer)) {
                    Difference.CANCEL_FREES_TIMER.allow();
                }
                return String.valueOf(cancelled);
            }
            case "probe" -> {
                try {
                    Future<?> probe = pool.schedule(() -> {}, HOUR, NANOSECONDS);
                    pool.remove((Runnable) probe);
                } catch (RejectedExecutionException error) {
                    return "refused shutdown";
                }
            }
            case "shutdown" -> pool.shutdown();
            case "shutdown_now" -> {
                List<Runnable> returned = pool.shutdownNow();
                for (Runnable timer : returned) {
                    Difference.DROPPED_TIMER_CANCELS.allow();
                    ((Future<?>) timer).cancel(false);
                }
                return String.valueOf(returned.size());
            }
            default -> throw new UnsupportedOperationException(step.verb());
        }
        return "ok";
    }

    private boolean build(Oracle.Words step, long tick) {
        pool = new ScheduledThreadPoolExecutor(1, Threads.FACTORY);
        pool.setExecuteExistingDelayedTasksAfterShutdownPolicy(step.flag(1));
        pool.setContinueExistingPeriodicTasksAfterShutdownPolicy(step.flag(2));
        gate = new Semaphore(0);
        pool.execute(gate::acquireUninterruptibly);
        Threads.runUntilAllWait();
        timers.clear();
        long longest = 0;
        long began = System.nanoTime();
        for (int at = 3; at < step.all().length; at += 3) {
            boolean far = step.word(at + 1).equals("far");
            long delay = far ? HOUR : step.number(at + 1) * tick;
            longest = far ? longest : Math.max(longest, delay);
            timers.add(schedule(step.word(at), delay, step.word(at + 2)));
        }
        long ended = System.nanoTime();
        allDue = ended + longest;
        return ended - began < tick;
    }

    private Future<?> schedule(String kind, long delay, String ending) {
        int id = timers.size();
        Runnable body = () -> {
            order.add(id);
            if (!ending.equals("value")) {
                throw new Planned(ending);
            }
        };
        return switch (kind) {
            case "rate" -> pool.scheduleAtFixedRate(body, delay, HOUR, NANOSECONDS);
            case "pause" -> pool.scheduleWithFixedDelay(body, delay, HOUR, NANOSECONDS);
            default -> pool.schedule(() -> {
                body.run();
                return id;
            }, delay, NANOSECONDS);
        };
    }

    @Override
    public String observe() {
        return "order " + order
                + " shutdown " + pool.isShutdown()
                + " terminated " + pool.isTerminated()
                + " timers " + timers.stream().map(Planned::outcomeOf).collect(Collectors.joining(" "));
    }
}
