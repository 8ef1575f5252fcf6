/* The report's language for each that DWARF has a number for. */
#pragma once

#include "report/thread.h"

/* `code` is a DW_LANG_ value. */
enum language source_language(uint16_t code);
