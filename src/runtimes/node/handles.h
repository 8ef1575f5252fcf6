/* The handles through which an addon refers to JavaScript's values: napi_value and v8::Local. */
#pragma once

#include "runtimes/crash.h"
#include "runtimes/node/v8.h"

/* Records a handle that the addon kept from an earlier call, if the fault came of following it. */
void v8_find_stale_handle(const struct v8 *v8, const struct crash *crash);
