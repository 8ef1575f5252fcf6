#include "report/fault.h"

#include "report/fields.h"

const char *const access_names[] = {
    [ACCESS_READ] = "read",
    [ACCESS_WRITE] = "write",
    [ACCESS_EXECUTE] = "execute",
};

static const struct field signal_fields[] = {
    FIELD(signal, name, TEXT, "The signal; on Windows, the exception."),
    FIELD(signal, code, TEXT, "The system's reason for it, such as SEGV_MAPERR."),
    FIELD(signal, address, ADDRESS, "The address that the system reported."),
    FIELD(signal, sender_pid, INTEGER, "The process that sent the signal."),
    FIELD(signal, sender_command, TEXT, "That process's command.", .privacy = PRIVACY_FREE),
};
const struct record signal_record = RECORD(signal);

static const struct field mapping_fields[] = {
    FIELD(mapping, path, TEXT, "The file, or the region's name.", .privacy = PRIVACY_PATH),
    FIELD(mapping, start, ADDRESS, "Its first address."),
    FIELD(mapping, end, ADDRESS, "The address just past it."),
    FIELD(mapping, offset, ADDRESS, "Where in the file it starts."),
    FIELD(mapping, permissions, TEXT, "As /proc/PID/maps spells them."),
    FIELD(mapping, deleted, FLAG, "The file has been deleted or replaced."),
};
static const struct record mapping_record = RECORD(mapping);

static const struct field fault_fields[] = {
    FIELD(fault, instruction, TEXT, "The instruction, disassembled."),
    FIELD(fault, bytes, TEXT, "Its bytes, in hex."),
    FIELD(fault, access, CHOICE, "What it tried to do.", CHOICES(access_names)),
    FIELD(fault, address, ADDRESS, "The address that it used."),
    FIELD(fault, size, INTEGER, "How many bytes it read or wrote."),
    FIELD(fault, base_register, TEXT, "The register that held the pointer."),
    FIELD(fault, base_value, ADDRESS, "That register's value."),
    FIELD(fault, pointer, RECORD, "That pointer in the source.", .record = &bad_pointer_record),
    FIELD(fault, divisor, ADDRESS, "The divisor of a division that trapped."),
    FIELD(fault, mapping, RECORD, "What is mapped at the address.", .record = &mapping_record),
    FIELD(fault, unmapped, FLAG, "Nothing is mapped at the address."),
};
const struct record fault_record = RECORD(fault);
