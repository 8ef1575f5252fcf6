#include "runtimes/node/layout.h"

#include "base/error.h"

enum { OPERAND_SCALES = 3 };

#define V8_INTERNAL "_ZN2v88internal"

/* From the table of TranslationOpcodeOperandCount(), which a build with symbols names. */
static const struct v8_opcodes opcodes_12 = {"5333213432103311111111111111111101111121", 12};
static const struct v8_opcodes opcodes_13 = {"643321343331003311101111111111111111101111121", 14};

static const struct v8_release releases[] = {
    /* Node.js 20 */
    {11, 3, .code = {48, 56, 16, 24}, .shared = {16, 32}, .bytecode_positions = 32},
    /* Node.js 22 */
    {12, 4, .code = {48, 52, 8, 16}, .shared = {16, 32}, .bytecode_positions = 24,
     .opcodes = &opcodes_12},
    /* Node.js 24 */
    {13, 6, .code = {52, 56, 8, 16}, .shared = {24, 40}, .bytecode_positions = 24,
     .safepoints_prefix = 4, .opcodes = &opcodes_13},
    /* Node.js 26 */
    {14, 6, .code = {52, 56, 8, 16}, .shared = {24, 40}, .bytecode_positions = 24,
     .safepoints_prefix = 4, .flagged_positions = true, .opcodes = &opcodes_13},
};

#define CONSTANT(member, name)                                                                     \
    {                                                                                              \
        offsetof(struct v8_layout, member), "v8dbg_" name                                          \
    }

static const struct {
    size_t offset;
    const char *symbol;
} constants[] = {
    CONSTANT(types.first_nonstring, "FirstNonstringType"),
    CONSTANT(types.function, "type_JSFunction__JS_FUNCTION_TYPE"),
    CONSTANT(types.shared, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
    CONSTANT(types.scope_info, "type_ScopeInfo__SCOPE_INFO_TYPE"),
    CONSTANT(types.script, "type_Script__SCRIPT_TYPE"),
    CONSTANT(types.bytecode, "type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
    CONSTANT(types.code, "type_Code__CODE_TYPE"),
    CONSTANT(types.instruction_stream, "type_InstructionStream__INSTRUCTION_STREAM_TYPE"),
    CONSTANT(types.regexp, "type_JSRegExp__JS_REG_EXP_TYPE"),
    CONSTANT(function_shared, "class_JSFunction__shared__SharedFunctionInfo"),
    CONSTANT(scope_first_variable, "scopeinfo_idx_first_vars"),
    CONSTANT(bytecode_start, "class_BytecodeArray__data__uintptr_t"),
    CONSTANT(regexp_source, "class_JSRegExp__source__Object"),
    CONSTANT(frame_function, "off_fp_function"),
    CONSTANT(frame_bytecode, "off_fp_bytecode_array"),
    CONSTANT(frame_bytecode_offset, "off_fp_bytecode_offset"),
    CONSTANT(literals_index, "DeoptimizationDataLiteralArrayIndex"),
    CONSTANT(inlining_index, "DeoptimizationDataInliningPositionsIndex"),
    CONSTANT(baseline_kind, "CodeKindBaseline"),
};

const struct target_module *v8_find_module(const struct target *target)
{
    const struct target_module *module = target_module_named(target, "libnode.so");
    if (!module && target->modules.count > 0)
        module = target->modules.items[0];
    struct symbol symbol;
    if (module && module->file && module_symbol_exported(module->file, "v8dbg_SmiTag", &symbol))
        return module;
    return NULL;
}

/* Returns -1 if the module does not export it. */
static int read_constant(struct target *target, const struct target_module *module,
                         const char *name)
{
    struct symbol symbol;
    if (!module_symbol_exported(module->file, name, &symbol))
        return -1;
    return (int)target_u32(target, symbol.address + module->bias);
}

static void find_bytecode_sizes(struct v8_layout *layout, const struct target_module *module)
{
    struct symbol table;
    if (module_symbol_named(module->file, V8_INTERNAL "11interpreter9Bytecodes14kBytecodeSizesE",
                            &table)) {
        layout->bytecode_sizes = table.address + module->bias;
        layout->bytecode_count = table.size / OPERAND_SCALES;
    }
}

bool v8_layout_read(struct v8_layout *layout, struct target *target,
                    const struct target_module *module, struct error *error)
{
    int major = read_constant(target, module, V8_INTERNAL "7Version6major_E");
    int minor = read_constant(target, module, V8_INTERNAL "7Version6minor_E");
    array_for_each (release, releases)
        if (release->major == major && release->minor == minor)
            layout->release = release;
    if (!layout->release)
        return error_set(error, "they are read in Node.js 20, 22, 24 and 26, not in this V8");
    if (read_constant(target, module, "v8dbg_TaggedSize") != sizeof(uint64_t))
        return error_set(error, "this V8 compresses its pointers");

    array_for_each (constant, constants) {
        int value = read_constant(target, module, constant->symbol);
        if (value == -1)
            return error_set(error, "this V8 does not export %s", constant->symbol);
        memcpy((char *)layout + constant->offset, &value, sizeof value);
    }
    find_bytecode_sizes(layout, module);
    return true;
}
