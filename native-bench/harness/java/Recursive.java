import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;

/** Workloads that divide and conquer. Results travel in fields, which spares a box for each. */
final class Recursive {
    static Contestant.Round fib(ForkJoinPool pool) {
        int n = 0;
        for (long joins = 0, next = 0; joins < Contestant.TASKS; n++) {
            long after = joins + next + 1;
            joins = next;
            next = after;
        }
        int argument = n;
        return () -> pool.submit(() -> Fib.of(argument)).get();
    }

    private static final class Fib extends RecursiveAction {
        private long value;

        Fib(int n) {
            value = n;
        }

        @Override
        protected void compute() {
            value = of((int) value);
        }

        static long of(int n) {
            if (n < 2) return n;
            var forked = new Fib(n - 2);
            forked.fork();
            long own = of(n - 1);
            forked.join();
            return own + forked.value;
        }
    }

    static Contestant.Round treeSum(ForkJoinPool pool) {
        var root = Node.balanced(0, Contestant.TASKS);
        return () -> pool.submit(() -> TreeSum.of(root)).get();
    }

    private record Node(long value, Node left, Node right) {
        static Node balanced(int start, int end) {
            int middle = (start + end) >>> 1;
            return start == end ? null : new Node(middle + 1, balanced(start, middle), balanced(middle + 1, end));
        }
    }

    private static final class TreeSum extends RecursiveAction {
        private final Node node;
        private long sum;

        TreeSum(Node node) {
            this.node = node;
        }

        @Override
        protected void compute() {
            sum = of(node);
        }

        static long of(Node node) {
            if (node == null) return 0;
            if (node.left == null || node.right == null) return node.value + of(node.left) + of(node.right);
            var forked = new TreeSum(node.right);
            forked.fork();
            long own = of(node.left);
            forked.join();
            return node.value + own + forked.sum;
        }
    }
}
