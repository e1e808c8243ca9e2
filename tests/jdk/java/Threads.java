import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/**
 * Virtual threads that run only when the main thread lets them, so that "the pool is at rest" is a fact and not
 * a guess. Choosing their scheduler takes {@code --add-opens java.base/java.lang=ALL-UNNAMED}.
 */
final class Threads {
    private static final Queue<Runnable> RUNNABLE = new ConcurrentLinkedQueue<>();
    static final ThreadFactory FACTORY = factory();

    static void runUntilAllWait() {
        for (Runnable next; (next = RUNNABLE.poll()) != null; ) {
            next.run();
        }
    }

    private static ThreadFactory factory() {
        try {
            var constructor = Thread.ofVirtual().getClass().getDeclaredConstructor(Executor.class);
            constructor.setAccessible(true);
            Thread.Builder builder = constructor.newInstance((Executor) RUNNABLE::add);
            return builder.uncaughtExceptionHandler((thread, error) -> {
                if (!(error instanceof Planned)) {
                    error.printStackTrace();
                    Runtime.getRuntime().halt(1);
                }
            }).factory();
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("this JDK does not let us schedule virtual threads", error);
        }
    }
}
