#include "variables/location.h"

#include "target/callee.h"
#include "unwind/expression.h"
#include "variables/type.h"

enum { DEEPEST_CALLER = 4, DEEPEST_BLOCK = 32 };

struct expression {
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Attribute attribute;
};

struct evaluation {
    const struct viewpoint *view;
    struct expression *expression;
    bool is_frame_base;
};

bool viewpoint_read(const struct viewpoint *view, uint64_t address, void *buffer, size_t size)
{
    const struct activation *activation = view->activation;
    if (activation->may_have_moved) {
        uint64_t offset = address - activation->copy_start;
        if (offset < activation->copy.size && size <= activation->copy.size - offset)
            return memcpy(buffer, activation->copy.data + offset, size);
        const struct target_mapping *mapping = target_mapping_at(view->info->target, address);
        if (!mapping || mapping->writable)
            return false;
    }
    return target_read(view->info->target, address, buffer, size);
}

static bool find_expression(const struct scope *scope, Dwarf_Die *die, unsigned name,
                            struct expression *expression)
{
    return dwarf_attr(die, name, &expression->attribute) &&
           dwarf_getlocation_addr(&expression->attribute, scope->address, &expression->operations,
                                  &expression->count, 1) == 1 &&
           expression->count > 0;
}

static int register_of(const Dwarf_Op *operations, size_t count)
{
    if (count != 1)
        return NO_REGISTER;
    if (operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31)
        return operations->atom - DW_OP_reg0;
    return operations->atom == DW_OP_regx ? (int)MIN(operations->number, INT16_MAX) : NO_REGISTER;
}

static bool evaluate(struct evaluation *evaluation, const Dwarf_Op *operations, size_t count,
                     uint64_t *result);

static bool evaluate_attribute(struct evaluation evaluation, Dwarf_Die *die, unsigned name,
                               uint64_t *result)
{
    struct expression expression;
    evaluation.expression = &expression;
    return find_expression(evaluation.view->scope, die, name, &expression) &&
           evaluate(&evaluation, expression.operations, expression.count, result);
}

static bool is_call_site(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_call_site || dwarf_tag(die) == DW_TAG_GNU_call_site;
}

static uint64_t return_address_of(Dwarf_Die *site)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address = 0;
    dwarf_formaddr(dwarf_attr(site, DW_AT_call_return_pc, &attribute)
                       ?: dwarf_attr(site, DW_AT_low_pc, &attribute),
                   &address);
    return address;
}

static bool find_call_site(struct scope *scope, Dwarf_Die *site)
{
    vector_for_each (block, &scope->blocks)
        for_each_child (site, block)
            if (is_call_site(site) && return_address_of(site) == scope->address + 1)
                return true;
    return false;
}

/* A tail call within the module may have come back here, with other arguments and no frame. */
static bool may_reenter(struct scope *scope, Dwarf_Die *block, unsigned depth)
{
    Dwarf_Die child, callee;
    struct symbol symbol;
    for_each_child (&child, block) {
        if (!is_call_site(&child)) {
            if (depth == DEEPEST_BLOCK || may_reenter(scope, &child, depth + 1))
                return true;
        } else if (dwarf_hasattr(&child, DW_AT_call_tail_call) ||
                   dwarf_hasattr(&child, DW_AT_GNU_tail_call)) {
            bool is_named = (die_reference(&child, DW_AT_call_origin, &callee) ||
                             die_reference(&child, DW_AT_abstract_origin, &callee)) &&
                            die_symbol(&callee);
            if (!is_named || !dwarf_hasattr_integrate(&callee, DW_AT_external) ||
                module_symbol_named(scope->module->file, die_symbol(&callee), &symbol))
                return true;
        }
    }
    return false;
}

static bool calls_directly(const struct viewpoint *caller, Dwarf_Die *site, uint64_t entry)
{
    struct evaluation evaluation = {.view = caller};
    uint64_t callee =
        callee_before(caller->info->target, registers_pc(&caller->activation->registers)).address;
    if (!callee && !evaluate_attribute(evaluation, site, DW_AT_call_target, &callee))
        evaluate_attribute(evaluation, site, DW_AT_GNU_call_site_target, &callee);
    return callee == entry;
}

static bool declares(Dwarf_Die *passed, Dwarf_Die *parameter)
{
    Dwarf_Die origin;
    return (die_reference(passed, DW_AT_call_parameter, &origin) ||
            die_reference(passed, DW_AT_abstract_origin, &origin)) &&
           origin.addr == parameter->addr;
}

/*
 * What the caller's DWARF can still say that it passed: in a register, or for a parameter that the
 * compiler has removed.
 */
static bool read_passed(const struct viewpoint *view, int number, Dwarf_Die *removed,
                        uint64_t *value)
{
    const struct activation *above = view->activation->caller;
    struct viewpoint caller = {
        view->info, above, above ? scope_at(view->info, above->address) : NULL, view->depth + 1};
    Dwarf_Die site, passed;
    if ((number == NO_REGISTER && !removed) || !caller.scope || caller.depth > DEEPEST_CALLER ||
        !find_call_site(caller.scope, &site) ||
        !calls_directly(&caller, &site, scope_entry(view->scope)) ||
        may_reenter(view->scope, view->scope->blocks.items, 0))
        return false;
    struct evaluation evaluation = {.view = &caller};
    for_each_child (&passed, &site)
        if (removed ? declares(&passed, removed)
                    : variable_register(caller.scope, &passed) == number)
            return evaluate_attribute(evaluation, &passed, DW_AT_call_value, value) ||
                   evaluate_attribute(evaluation, &passed, DW_AT_GNU_call_site_value, value);
    return false;
}

/* Only as an expression's last steps, since the arithmetic here has no types. */
static bool convert_integer(struct expression *expression, const Dwarf_Op *operation,
                            uint64_t *value)
{
    Dwarf_Die type;
    if (operation + 1 == expression->operations + expression->count ||
        (operation[1].atom != DW_OP_convert && operation[1].atom != DW_OP_stack_value) ||
        dwarf_getlocation_die(&expression->attribute, operation, &type) != 0)
        return false;
    uint64_t encoding = die_number(&type, DW_AT_encoding);
    size_t size = MAX(die_number(&type, DW_AT_byte_size), 1U);
    if (size > sizeof *value || (encoding != DW_ATE_signed && encoding != DW_ATE_unsigned))
        return false;
    if (encoding == DW_ATE_signed)
        *value = (uint64_t)sign_extend(*value, size);
    else
        memset((char *)value + size, 0, sizeof *value - size);
    return true;
}

static bool read_operand(void *context, const Dwarf_Op *operation, uint64_t *value)
{
    const struct evaluation *evaluation = context;
    const struct viewpoint *view = evaluation->view;
    Dwarf_Attribute inner;
    Dwarf_Die removed;
    Dwarf_Op *operations;
    size_t count;
    switch (operation->atom) {
    case DW_OP_addr:
        *value = operation->number + view->scope->module->bias;
        return true;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        if (dwarf_getlocation_attr(&evaluation->expression->attribute, operation, &inner) != 0 ||
            dwarf_formaddr(&inner, value) != 0)
            return false;
        *value += view->scope->module->bias;
        return true;
    case DW_OP_fbreg:
        if (evaluation->is_frame_base ||
            !evaluate_attribute((struct evaluation){view, .is_frame_base = true},
                                view->scope->blocks.items, DW_AT_frame_base, value))
            return false;
        *value += operation->number;
        return true;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return dwarf_getlocation_attr(&evaluation->expression->attribute, operation, &inner) == 0 &&
               dwarf_getlocation(&inner, &operations, &count) == 0 &&
               read_passed(view, register_of(operations, count), NULL, value);
    case DW_OP_GNU_parameter_ref:
        return dwarf_getlocation_die(&evaluation->expression->attribute, operation, &removed) ==
                   0 &&
               read_passed(view, NO_REGISTER, &removed, value);
    case DW_OP_convert:
        return convert_integer(evaluation->expression, operation, value);
    default:
        return false;
    }
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    return viewpoint_read(((const struct evaluation *)context)->view, address, buffer, size);
}

static bool evaluate(struct evaluation *evaluation, const Dwarf_Op *operations, size_t count,
                     uint64_t *result)
{
    const struct activation *activation = evaluation->view->activation;
    struct expression_host host = {evaluation, read_operand, read_memory};
    return expression_evaluate_in(&host, operations, count, &activation->registers, activation->cfa,
                                  result);
}

static bool is_in_memory(const Dwarf_Op *operations, size_t count)
{
    return register_of(operations, count) == NO_REGISTER &&
           operations[count - 1].atom != DW_OP_stack_value;
}

static bool read_piece(struct evaluation *evaluation, const Dwarf_Op *operations, size_t count,
                       void *buffer, size_t size)
{
    Dwarf_Block literal;
    if (count == 1 && operations->atom == DW_OP_implicit_value)
        return dwarf_getlocation_implicit_value(&evaluation->expression->attribute, operations,
                                                &literal) == 0 &&
               literal.length >= size && memcpy(buffer, literal.data, size);
    uint64_t value;
    if (count == 0 || !evaluate(evaluation, operations, count, &value))
        return false;
    if (is_in_memory(operations, count))
        return viewpoint_read(evaluation->view, value, buffer, size);
    return size <= sizeof value && memcpy(buffer, &value, size);
}

static bool read_constant(Dwarf_Die *variable, void *buffer, size_t size)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    Dwarf_Word value;
    if (!dwarf_attr(variable, DW_AT_const_value, &attribute))
        return false;
    if (dwarf_formblock(&attribute, &block) == 0)
        return block.length >= size && memcpy(buffer, block.data, size);
    return dwarf_formudata(&attribute, &value) == 0 && size <= sizeof value &&
           memcpy(buffer, &value, size);
}

bool variable_read(const struct viewpoint *view, Dwarf_Die *variable, void *buffer, size_t size)
{
    struct expression expression;
    if (!find_expression(view->scope, variable, DW_AT_location, &expression))
        return read_constant(variable, buffer, size);

    struct evaluation evaluation = {view, &expression};
    const Dwarf_Op *first = expression.operations, *end = first + expression.count;
    size_t done = 0;
    for (const Dwarf_Op *operation = first; operation < end && done < size; operation++) {
        if (operation->atom != DW_OP_piece)
            continue;
        size_t part = MIN(operation->number, size - done);
        if (!read_piece(&evaluation, first, (size_t)(operation - first), (char *)buffer + done,
                        part))
            return false;
        done += part;
        first = operation + 1;
    }
    if (first == expression.operations)
        return read_piece(&evaluation, first, expression.count, buffer, size);
    return done == size;
}

bool variable_address(const struct viewpoint *view, Dwarf_Die *variable, uint64_t *address)
{
    struct expression expression;
    return find_expression(view->scope, variable, DW_AT_location, &expression) &&
           is_in_memory(expression.operations, expression.count) &&
           evaluate(&(struct evaluation){view, &expression}, expression.operations,
                    expression.count, address);
}

int variable_register(const struct scope *scope, Dwarf_Die *variable)
{
    struct expression expression;
    if (!find_expression(scope, variable, DW_AT_location, &expression))
        return NO_REGISTER;
    return register_of(expression.operations, expression.count);
}

bool variable_has_fixed_home(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &attribute), &operations,
                             &count) == 0 &&
           count > 0 && is_in_memory(operations, count);
}
