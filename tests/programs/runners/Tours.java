import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** One test for each generation of JUnit, which hangs with its second parameter. */
public class Tours {
    static void hangIn(String route) throws InterruptedException {
        if (route.equals("alps")) {
            System.out.println("\nready");
            Thread.currentThread().join();
        }
    }

    @RunWith(Parameterized.class)
    public static class Four {
        @Parameterized.Parameter public String route;

        @Parameterized.Parameters(name = "{0}")
        public static List<String> routes() {
            return List.of("hills", "alps");
        }

        @org.junit.Test
        public void climb() throws InterruptedException {
            hangIn(route);
        }
    }

    public static class Five {
        @ParameterizedTest
        @ValueSource(strings = {"hills", "alps"})
        void climb(String route) throws InterruptedException {
            hangIn(route);
        }
    }
}
