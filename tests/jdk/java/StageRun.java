import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A graph of CompletableFutures. Values are text that spells out how each was made. */
final class StageRun implements Oracle.Subject {
    private final List<CompletableFuture<String>> stages = new ArrayList<>();
    /** How often each stage's function has run. */
    private final List<Integer> calls = new ArrayList<>();
    private final Queue<Runnable> jobs = new ArrayDeque<>();

    @Override
    public String apply(Oracle.Words step) {
        switch (step.verb()) {
            case "complete" -> {
                return String.valueOf(stage(step, 1).complete("p" + step.word(1)));
            }
            case "fail" -> {
                return String.valueOf(stage(step, 1).completeExceptionally(new Planned("e" + step.word(1))));
            }
            case "cancel" -> {
                if (stage(step, 1).isCancelled()) {
                    Difference.SECOND_CANCEL_IS_FALSE.allow();
                    return "false";
                }
                return String.valueOf(stage(step, 1).cancel(true));
            }
            case "run_jobs" -> {
                while (!jobs.isEmpty()) {
                    jobs.remove().run();
                }
            }
            default -> {
                calls.add(0);
                stages.add(make(step, stages.size()));
            }
        }
        return "ok";
    }

    private CompletableFuture<String> stage(Oracle.Words step, int index) {
        return stages.get(step.number(index));
    }

    private CompletableFuture<String> make(Oracle.Words step, int id) {
        return switch (step.verb()) {
            case "promise" -> new CompletableFuture<>();
            case "ready" -> CompletableFuture.completedFuture("r" + id);
            case "failed" -> CompletableFuture.failedFuture(new Planned("e" + id));
            case "map" -> stage(step, 1).thenApply(value -> call(step, id, value));
            case "try_map" -> stage(step, 1).thenApply(value -> {
                call(step, id, value);
                throw new Planned("e" + id);
            });
            case "map_on" -> stage(step, 1).thenApplyAsync(value -> call(step, id, value), jobs::add);
            case "map_refused" -> stage(step, 1).thenApplyAsync(value -> call(step, id, value), _ -> {
                throw new RejectedExecutionException("rejected");
            });
            case "recover" -> stage(step, 1).exceptionally(error -> call(step, id, name(error)));
            case "handle" -> stage(step, 1).handle((value, error) -> call(step, id, error == null ? value : name(error)));
            case "when_complete" -> stage(step, 1).whenComplete((_, _) -> call(step, id, ""));
            case "and_then" -> stage(step, 1).thenCompose(value -> {
                call(step, id, value);
                return stage(step, 2);
            });
            case "combine" -> stage(step, 1).thenCombine(stage(step, 2), (a, b) -> call(step, id, a + "," + b));
            case "all_of" -> CompletableFuture.allOf(inputs(step).toArray(CompletableFuture[]::new)).thenApply(_ -> {
                Difference.ALL_OF_YIELDS_VALUES.allow();
                return call(step, id, inputs(step).stream().map(CompletableFuture::join).collect(Collectors.joining(",")));
            });
            case "any_of" -> {
                if (inputs(step).isEmpty()) {
                    Difference.EMPTY_ANY_OF_FAILS.allow();
                    yield CompletableFuture.failedFuture(new Planned("empty"));
                }
                yield CompletableFuture.anyOf(inputs(step).toArray(CompletableFuture[]::new))
                        .thenApply(value -> call(step, id, (String) value));
            }
            default -> throw new UnsupportedOperationException(step.verb());
        };
    }

    /** The numbers between the verb and the last word. */
    private List<CompletableFuture<String>> inputs(Oracle.Words step) {
        return IntStream.range(1, step.all().length - 1).mapToObj(index -> stage(step, index)).toList();
    }

    /** Every stage's function. The step's last word says whether it returns or throws. */
    private String call(Oracle.Words step, int id, String input) {
        calls.set(id, calls.get(id) + 1);
        if (step.word(step.all().length - 1).equals("panicked")) {
            throw new Planned("panic" + id);
        }
        return id + "(" + input + ")";
    }

    private static String name(Throwable error) {
        if (error instanceof CompletionException) {
            Difference.FLAT_ERRORS.allow();
            error = error.getCause();
        }
        return error instanceof CancellationException ? "cancelled" : error.getMessage();
    }

    @Override
    public String observe() {
        return IntStream.range(0, stages.size())
                .mapToObj(id -> id + ":" + calls.get(id) + ":"
                        + stages.get(id).handle((value, error) -> error == null ? value : name(error)).getNow("pending"))
                .collect(Collectors.joining(" "));
    }
}
