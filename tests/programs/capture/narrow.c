/* A 32-bit x86 program that needs no library. With an argument it waits in read(); else it faults.
 */
__attribute__((used)) static void play(int count)
{
    enum { READ = 3, WRITE = 4, PIPE = 42 };
    int ends[2], result;
    if (count == 1)
        *(volatile int *)8 = 1;
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(PIPE), "b"(ends) : "memory");
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(WRITE), "b"(1), "c"("ready\n"), "d"(6));
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(READ), "b"(ends[0]), "c"(ends), "d"(1));
}

__asm__(".globl _start\n_start: call play");
