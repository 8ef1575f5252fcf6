/*
 * A library that is taken for a runtime, by its file's name or by a symbol that it exports, and
 * has none of that runtime's structures. It crashes as it is loaded.
 */
#ifdef HOTSPOT
void *gHotSpotVMStructs = (void *)0x10;
#endif
#ifdef V8
int v8dbg_SmiTag;
#endif

__attribute__((constructor)) void start_runtime(void)
{
    *(volatile int *)8 = 0;
}
