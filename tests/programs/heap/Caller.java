/** Calls one function of a native library: Caller LIBRARY NAME. */
public class Caller {
    static native void call(String name);

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        call(arguments[1]);
    }
}
