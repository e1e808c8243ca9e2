import java.util.ArrayList;
import java.util.Arrays;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Workloads of timers, with the same delays as in Rust. */
final class Timing {
    private static final long DISTANT_MILLIS = 3_600_000;
    private static final long FIRST_DEADLINE_NANOS = 5_000_000;
    private static final long DEADLINE_STEP_NANOS = 137_000;

    /** The 99th percentile of the last round's lateness, in nanoseconds. */
    static long lateness;

    static long scheduleAndCancel(ScheduledExecutorService pool) {
        var timers = new ArrayList<Future<?>>(Contestant.TASKS);
        for (long index = 0; index < Contestant.TASKS; index++) {
            long own = index, delay = DISTANT_MILLIS + index * 7919 % 60_000;
            timers.add(pool.schedule(() -> Contestant.Tally.record(own), delay, TimeUnit.MILLISECONDS));
        }
        long cancelled = 0;
        for (var timer : timers) {
            cancelled += timer.cancel(false) ? 1 : 0;
        }
        return cancelled;
    }

    static long measureLateness(ScheduledExecutorService pool) throws InterruptedException {
        var late = new long[Contestant.TASKS];
        long delay = FIRST_DEADLINE_NANOS;
        for (int index = 0; index < late.length; index++) {
            delay += DEADLINE_STEP_NANOS;
            int slot = index;
            long deadline = System.nanoTime() + delay;
            pool.schedule(() -> {
                late[slot] = System.nanoTime() - deadline;
                Contestant.Tally.record(late[slot] >= 0 ? 1 : 0);
            }, delay, TimeUnit.NANOSECONDS);
        }
        TimeUnit.NANOSECONDS.sleep(delay);
        long answer = Contestant.Tally.collect();
        Arrays.sort(late);
        lateness = late[(int) (late.length * 99L / 100)];
        return answer;
    }
}
