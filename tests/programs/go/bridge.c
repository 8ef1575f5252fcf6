/* The C half of bridge.go. */
int reenter(int depth);

static int *volatile nowhere;

int bridge_call(int depth)
{
    return reenter(depth) + 1;
}

int bridge_crash(void)
{
    return *nowhere;
}
