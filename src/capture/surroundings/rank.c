/* A process's rank, from the variables that its launcher sets. */
#include "base/hash.h"
#include "capture/surroundings/viewpoint.h"

#include <inttypes.h>

/* One launcher may start another, so the innermost comes first. */
static const struct launcher {
    const char *rank, *size, *local_size;
    const char *const *run; /* together, these tell one run from another */
} launchers[] = {
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE",
     WORDS("TORCHELASTIC_RUN_ID", "MASTER_PORT", "SLURM_JOB_ID")},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
     WORDS("PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid")},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", WORDS("PMI_JOBID", "SLURM_JOB_ID", "PBS_JOBID")},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, WORDS("SLURM_JOB_ID", "SLURM_STEP_ID")},
};

static struct number number_in(const pair_list *environment, const char *name)
{
    struct slice text = slice_of(name ? pairs_get(environment, name) : NULL);
    uint64_t value;
    if (!slice_take_decimal(&text, &value) || text.size > 0 || value > INT32_MAX)
        return (struct number){0};
    return KNOWN(value);
}

void rank_capture(struct report *report, const pair_list *environment)
{
    array_for_each (launcher, launchers) {
        struct number number = number_in(environment, launcher->rank);
        uint64_t size = number_in(environment, launcher->size).value;
        if (!number.known || number.value >= size || size < 2)
            continue;
        uint64_t run = hash_number(hash_string(HASH_START, launcher->rank), size);
        for (const char *const *name = launcher->run; *name; name++)
            run = hash_string(run, pairs_get(environment, *name));
        report->process.rank = (struct rank){
            .number = number,
            .size = (int64_t)size,
            .local_size = (int64_t)number_in(environment, launcher->local_size).value,
            .run = arena_format(&report->arena, "%016" PRIx64, run),
        };
        return;
    }
}
