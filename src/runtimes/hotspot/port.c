#include "runtimes/hotspot/port.h"

extern const struct vm_port vm_port_x86_64, vm_port_aarch64;

static const struct vm_port *const ports[] = {&vm_port_x86_64, &vm_port_aarch64};

const struct vm_port *vm_port_find(const struct cpu *cpu)
{
    array_for_each (port, ports)
        if ((*port)->cpu == cpu)
            return *port;
    return NULL;
}
