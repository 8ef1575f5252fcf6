/*
 * Each stage of the analysis marks its start. That lets the tests prove that no failure in any
 * stage harms the supervised command: INQUEST_TEST_FAULT=KIND:STAGE makes that stage crash, stall
 * or run out of memory, for KIND crash, stall or memory.
 */
#pragma once

void stage_enter(const char *stage);
