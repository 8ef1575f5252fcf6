/* A managed frame as .NET and Mono print it. */
#pragma once

#include "report/report.h"

/*
 * Fills a zeroed frame if the line is one of these:
 *
 *     at Shop.Cart.Add(Int32) in /src/Cart.cs:line 12
 *     at (wrapper managed-to-native) Shop.Cart.Add (int) [0x00012] in /src/Cart.cs:12
 *     at Shop.Cart:Add <0x0002b>
 */
bool dotnet_frame_read(struct report *report, struct slice line, struct frame *frame);
