#include "base/stage.h"

#include "base/debug.h"

void stage_enter(const char *stage)
{
    debug("stage", "%s begins", stage);
}
