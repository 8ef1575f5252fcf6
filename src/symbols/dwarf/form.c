#include "symbols/dwarf/form.h"

#include <dwarf.h>

int form_size(uint64_t form, struct dwarf_format format)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return format.address_size;
    case DW_FORM_ref_addr:
        return format.version == 2 ? format.address_size : format.offset_size;
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_GNU_ref_alt:
        return format.offset_size;
    default:
        return FORM_SIZE_VARIES;
    }
}

static uint64_t read_fixed(struct cursor *cursor, int size)
{
    if (size == 1)
        return cursor_u8(cursor);
    if (size == 2)
        return cursor_u16(cursor);
    if (size > 0 && size <= (int)sizeof(uint64_t))
        return form_read_word(cursor, (size_t)size);
    cursor_take(cursor, size == FORM_SIZE_VARIES ? UINT64_MAX : (uint64_t)size);
    return 0;
}

struct dwarf_value form_read(struct cursor *cursor, uint64_t form, struct dwarf_format format)
{
    if (form == DW_FORM_indirect)
        form = cursor_uleb128(cursor);

    struct dwarf_value value = {.form = (uint16_t)form};
    switch (form) {
    case DW_FORM_string:
        value.text = cursor_string(cursor);
        break;
    case DW_FORM_sdata:
        value.number = (uint64_t)cursor_sleb128(cursor);
        break;
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        value.number = cursor_uleb128(cursor);
        break;
    case DW_FORM_exprloc:
    case DW_FORM_block:
        cursor_take(cursor, cursor_uleb128(cursor));
        break;
    case DW_FORM_block1:
        cursor_take(cursor, cursor_u8(cursor));
        break;
    case DW_FORM_block2:
        cursor_take(cursor, cursor_u16(cursor));
        break;
    case DW_FORM_block4:
        cursor_take(cursor, cursor_u32(cursor));
        break;
    default:
        value.number = read_fixed(cursor, form_size(form, format));
    }
    if (cursor->failed)
        value.form = 0;
    return value;
}
