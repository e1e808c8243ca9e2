import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs a file of programs, which blank lines separate, and prints one line for each step. */
public final class Oracle {
    /** One program's run. Both methods must word things as their namesakes on the Rust side do. */
    interface Subject {
        String apply(Words step) throws Exception;

        String observe();
    }

    /** A line of a program: a verb and its arguments. */
    record Words(String[] all) {
        String verb() {
            return all[0];
        }

        String word(int index) {
            return all[index];
        }

        int number(int index) {
            return Integer.parseInt(all[index]);
        }

        boolean flag(int index) {
            return Boolean.parseBoolean(all[index]);
        }
    }

    public static void main(String[] args) throws Exception {
        if (Runtime.version().feature() != 25) {
            throw new IllegalStateException("the comparison needs JDK 25, but this is " + Runtime.version());
        }
        String family = args[0];
        PrintWriter out = new PrintWriter(System.out);
        for (String program : Files.readString(Path.of(args[1])).split("\n\n")) {
            Subject subject = switch (family) {
                case "pool" -> new PoolRun();
                case "timers" -> new TimerRun();
                case "stages" -> new StageRun();
                default -> throw new IllegalArgumentException(family);
            };
            for (String step : program.split("\n")) {
                String answer = subject.apply(new Words(step.split(" ")));
                Threads.runUntilAllWait();
                out.print(answer + "|" + subject.observe() + "\n");
            }
        }
        for (Difference difference : Difference.values()) {
            if (difference.family.equals(family) && difference.uses == 0) {
                out.print("unused difference " + difference + ": " + difference.reason + "\n");
            }
        }
        out.flush();
    }
}
