/**
 * Every way in which workcrew may differ from the JDK in the comparison, with its reason.
 *
 * <p>The JDK's side calls {@link #allow} wherever it is bent to match. An entry that no program needs fails the
 * comparison, so the list cannot go stale.
 */
enum Difference {
    OLDEST_FIRST("pool", "A new thread takes the oldest task; in Java the newcomer overtakes the whole queue."),
    UNREACHABLE_MAX("pool", "A max that an unbounded queue can never reach is an error; Java ignores it."),
    ONE_RESIZE("pool", "Core and max change in one call; Java's two setters work in one order only."),
    DISCARDED_TASK_SETTLES("pool", "A discarded task reads as rejected; Java leaves its future pending for ever."),
    SHUTDOWN_ALWAYS_REFUSES("pool", "After shutdown every policy refuses; three of Java's drop the task silently."),
    NOTHING_TO_EVICT("pool", "With nothing queued, DiscardOldest discards the newcomer; Java overflows its stack."),
    CANCEL_FREES_PLACE("pool", "A cancelled task leaves the queue at once; in Java it holds its place until purged."),
    DROPPED_JOB_CANCELS("pool", "Dropping a task that a forced stop returned cancels it; Java strands its future."),
    INLINE_PANIC_IS_REPORTED("pool", "A failure under CallerRuns goes to on_error; Java throws it at the submitter."),
    CANCEL_FREES_TIMER("timers", "A cancelled timer is removed at once; by default Java's delays termination."),
    DROPPED_TIMER_CANCELS("timers", "Dropping a timer that a forced stop returned cancels it; Java strands it."),
    FLAT_ERRORS("stages", "A stage inherits its source's error as it is; Java wraps it in CompletionException."),
    SECOND_CANCEL_IS_FALSE("stages", "Only the call that cancels returns true, as for FutureTask; one handle does both."),
    ALL_OF_YIELDS_VALUES("stages", "all_of yields its inputs' values; Java's allOf makes the caller collect them."),
    EMPTY_ANY_OF_FAILS("stages", "any_of with no input fails at once; Java's never completes.");

    final String family;
    final String reason;
    int uses;

    Difference(String family, String reason) {
        this.family = family;
        this.reason = reason;
    }

    void allow() {
        uses++;
    }
}
