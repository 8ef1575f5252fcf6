import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Compiles itself, and then keeps every core and the collector busy. */
public class Orders {
    public static void main(String[] arguments) {
        var totals = new ConcurrentHashMap<String, Long>();
        IntStream.range(0, 10_000_000)
                .parallel()
                .forEach(order -> totals.merge("customer " + order % 100_000, 1L, Long::sum));
    }
}
