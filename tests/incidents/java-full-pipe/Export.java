/** Waits for a child before reading its output, which is more than the pipe holds. */
public class Export {
    static byte[] listOrderIds() throws Exception {
        Process child = new ProcessBuilder("seq", "1000000").start();
        while (child.getInputStream().available() == 0) {
            Thread.sleep(10);
        }
        System.out.println("ready");
        child.waitFor();
        return child.getInputStream().readAllBytes();
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(listOrderIds().length);
    }
}
