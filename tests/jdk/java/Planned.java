import java.util.concurrent.Future;

/** A failure that the program asked for. Its message is the outcome as the trace spells it. */
final class Planned extends RuntimeException {
    Planned(String outcome) {
        super(outcome, null, false, false);
    }

    static String outcomeOf(Future<?> future) {
        return switch (future.state()) {
            case RUNNING -> "pending";
            case SUCCESS -> future.resultNow().toString();
            case FAILED -> future.exceptionNow().getMessage();
            case CANCELLED -> "cancelled";
        };
    }
}
