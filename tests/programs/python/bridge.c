/* Native code that calls back into its caller, and native code that crashes. */
int bridge_call(int (*callback)(int), int value)
{
    return callback(value) + 1;
}

int bridge_read(const int *address)
{
    return *address;
}
