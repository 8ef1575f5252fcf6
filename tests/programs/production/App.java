import java.lang.reflect.Field;

/** The app.jar of the manual's recipes, which writes through a null pointer. */
public class App {
    static void store() throws Exception {
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).putInt(16, 1);
    }

    public static void main(String[] arguments) throws Exception {
        store();
    }
}
