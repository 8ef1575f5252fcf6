// Usage: Caller CASE. Calls libplain.so as each case says.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public class Caller
{
    const string Plain = "./libplain.so";
    delegate int Listener(long value);
    int size = 1;

    [DllImport(Plain)] static extern void watch(Listener listener);
    [DllImport(Plain)] static extern int notify(long value);
    [DllImport(Plain)] static extern int counter_open();
    [DllImport(Plain)] static extern int counter_add(long counter);
    [DllImport(Plain)] static extern void handle_by_leaving();
    [DllImport(Plain)] static extern void handle_by_default();
    [DllImport(Plain)] static extern void handle_by_chaining();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int SizeOf(Caller caller) => caller.size;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Watch(int offset) => watch(value => offset);

    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "collectedCallback":
                Watch(1);
                GC.Collect();
                GC.WaitForPendingFinalizers();
                GC.Collect();
                notify(1);
                break;
            case "truncated": counter_add(counter_open()); break;
            case "handlerThatLeaves": handle_by_leaving(); break;
            case "noHandler": handle_by_default(); break;
            case "handlerThatChains": handle_by_chaining(); break;
        }
        try { SizeOf(null); } catch (NullReferenceException) { }
        SizeOf(null);
    }
}
