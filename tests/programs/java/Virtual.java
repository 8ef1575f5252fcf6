// Runs Oracle in a virtual thread, where there are any, which is suspended before each stop.
package probe;

import java.lang.reflect.Method;

public class Virtual {
    public static void main(String[] args) throws Exception {
        Runnable oracle = () -> {
            try {
                Oracle.main(new String[] {"suspend"});
            } catch (Throwable failure) {
                throw new AssertionError(failure);
            }
        };
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        ((Thread) start.invoke(null, oracle)).join();
    }
}
