/* DWARF's types, without their typedefs and qualifiers. A zeroed entry is a type that is not known.
 */
#pragma once

#include "base/buffer.h"
#include "variables/scope.h"

/* Of a variable or a member; what a function returns; what a pointer or an array has. */
Dwarf_Die type_of(Dwarf_Die *die);

/* 0 if it is not known. */
int type_tag(Dwarf_Die *type);
uint64_t type_size(Dwarf_Die *type);

bool type_is_reference(Dwarf_Die *type);
bool type_is_pointer(Dwarf_Die *type); /* or a reference */
bool type_is_record(Dwarf_Die *type);

/* The offset of a member or a base class. False for other entries, bit fields and static members.
 */
bool member_offset(Dwarf_Die *member, uint64_t *offset);

/* The signed integer in the lowest `size` bytes. */
int64_t sign_extend(uint64_t value, size_t size);

/* A part of an object. */
struct selection {
    Dwarf_Die type;
    uint64_t offset;
    bool indexed; /* an index is added to the offset, and no array has been found for it yet */
};

/*
 * Narrows a selection to the innermost part at its offset, and adds the way there: ".rows[2].next".
 * The way stops short of a standard library's own members. The type is zeroed where it gets lost.
 */
void type_select(struct selection *selection, struct buffer *way);
