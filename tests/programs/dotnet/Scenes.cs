// Usage: Scenes.dll SCENE. The native library lies beside it.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Shop;

class Ledger {}

class Stock {}

class Errors
{
    public class SoldOut(string message) : Exception(message) {}
}

struct Order {}

static class Scenes
{
    delegate void Callback();

    [DllImport("bridge")] static extern void bridge_call(Callback callback);
    [DllImport("bridge")] static extern void bridge_crash();
    [DllImport("libc")] static extern void abort();

    static void Inner()
    {
        bridge_crash(); // Inner
    }

    static void Outer(Order order)
    {
        bridge_call(Inner); // Outer
    }

    static void Reserve()
    {
        throw new Errors.SoldOut("no more crème brûlée"); // Reserve
    }

    static int Measure(string text)
    {
        return text.Length; // Measure
    }

    static async Task Fetch()
    {
        await Task.Yield();
        throw new Errors.SoldOut("later"); // Fetch
    }

    static int Nest(int depth)
    {
        return Nest(depth + 1) + 1; // Nest
    }

    static void GiveUp()
    {
        Environment.FailFast("no ledger");
    }

    static void Survive()
    {
        try { Measure(null); } catch (NullReferenceException) {}
        try { Reserve(); } catch (Errors.SoldOut) {}
    }

    static void Start(string name, ThreadStart work)
    {
        new Thread(work) { Name = name }.Start();
    }

    // Each takes one lock. Once both have, each does something with the other's.
    static void Cross(Action<object, object> then)
    {
        object ledger = new Ledger(), stock = new Stock();
        var both = new Barrier(2, _ => Console.WriteLine("ready"));
        Start("auditor", () => { lock (ledger) { both.SignalAndWait(); then(ledger, stock); } });
        Start("packer", () => { lock (stock) { both.SignalAndWait(); then(stock, ledger); } });
    }

    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
        case "crash":
            new List<Order> { new Order() }.ForEach(Outer); // Main
            break;
        case "throw":
            Reserve();
            break;
        case "null":
            Measure(null);
            break;
        case "await":
            Fetch().GetAwaiter().GetResult();
            break;
        case "overflow":
            new Thread(() => Nest(0), 256 << 10).Start();
            break;
        case "give-up":
            GiveUp();
            break;
        case "give-up-silently":
            Console.WriteLine("an earlier message");
            Environment.FailFast(null);
            break;
        case "assert":
            System.Diagnostics.Debug.Assert(false, "no ledger");
            break;
        case "survive":
            Survive();
            break;
        case "abort":
            Survive();
            abort();
            break;
        case "deadlock":
            Cross((mine, theirs) => { lock (theirs) {} });
            break;
        case "patient":
            Cross((mine, theirs) => Monitor.TryEnter(theirs, TimeSpan.FromHours(1)));
            break;
        case "waiting":
            Cross((mine, theirs) => { lock (theirs is Stock ? theirs : mine) Thread.Sleep(-1); });
            break;
        default:
            Busy.Run(arguments[0] == "stops");
            break;
        }
    }
}

// Works for ever, and prints its own stack at random points: see ../node/busy.js.
static class Busy
{
    const int Samples = 300;
    static int countdown = 1000, printed;
    static bool stopping;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Report()
    {
        var calls = new List<string>();
        foreach (var frame in new StackTrace(true).GetFrames())
            if (frame.GetFileName() != null)
                calls.Add($"{frame.GetMethod().Name}:{frame.GetFileLineNumber()}");
        Console.WriteLine(string.Join(" ", calls));
        if (stopping)
            Console.ReadLine();
        else if (++printed == Samples)
            Console.WriteLine("ready");
        countdown = Random.Shared.Next(1, 3000);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Probe(int value)
    {
        if (--countdown < 0 && printed < Samples)
            Report();
        return value & 7;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int depth)
    {
        if (depth == 0)
            return Probe(depth) + 1;
        return Descend(depth - 1) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Visit(int item)
    {
        Span<int> scratch = stackalloc int[item + 1];
        scratch[item] = Descend(item);
        Probe(scratch[0]);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Run(bool stops)
    {
        stopping = stops;
        var items = new List<int> { 1, 2, 3 };
        for (;;)
            items.ForEach(Visit);
    }
}
