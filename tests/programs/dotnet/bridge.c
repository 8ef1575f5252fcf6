/* Native code for Scenes.cs to call, and to be called back from. */
static int *volatile nowhere;

int bridge_call(void (*callback)(void))
{
    callback();
    return 1;
}

int bridge_crash(void)
{
    return *nowhere;
}
