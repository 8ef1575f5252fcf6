/*
 * Each stage of the analysis marks its start, which --debug shows. The tests link a program with
 * another stage_enter(), to prove that no failure in any stage harms the supervised command.
 */
#pragma once

void stage_enter(const char *stage);
