/* What PyTorch's DataLoader raises when a signal has killed one of its worker processes. */
#include "logs/parse/layout.h"

static const struct layout data_loader_layout = {
    .single_line = true,
    .product = "pytorch",
    .lines = LINES({LINE_OPENS,
                    "RuntimeError: DataLoader worker (pid %d) is killed by signal: %s.",
                    {SLOT_PID, SLOT_SIGNAL}},
                   {LINE_FACT, "RuntimeError: DataLoader%s", .quoted = MESSAGE_NEARBY}),
};
DEFINE_LAYOUT_FORMAT(data_loader, .name = "pytorch", .from_outside = true, .tells_of_job = true,
                     .markers = WORDS("DataLoader worker ("));
