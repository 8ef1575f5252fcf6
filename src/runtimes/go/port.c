#include "runtimes/go/port.h"

extern const struct go_port go_port_x86_64, go_port_aarch64;

static const struct go_port *const ports[] = {&go_port_x86_64, &go_port_aarch64};

const struct go_port *go_port_find(const struct cpu *cpu)
{
    array_for_each (port, ports)
        if ((*port)->cpu == cpu)
            return *port;
    return NULL;
}
