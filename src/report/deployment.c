#include "report/deployment.h"

#include "report/fields.h"

static const struct field deployment_fields[] = {
    FIELD(deployment, service, TEXT, "The service's name."),
    FIELD(deployment, release, TEXT, "Its version."),
    FIELD(deployment, environment, TEXT, "Where it runs, such as staging."),
    FIELD(deployment, attributes, PAIRS, "The rest of OTEL_RESOURCE_ATTRIBUTES.",
          .privacy = PRIVACY_FREE),
};
const struct record deployment_record = RECORD(deployment);

static void complete(const char **text, const char *fallback, struct arena *arena)
{
    struct slice trimmed = slice_trim(slice_of(fallback));
    if (!*text && trimmed.size > 0)
        *text = arena_slice(arena, trimmed);
}

void deployment_complete(struct deployment *deployment, const struct deployment *defaults,
                         struct arena *arena)
{
    complete(&deployment->service, defaults->service, arena);
    complete(&deployment->release, defaults->release, arena);
    complete(&deployment->environment, defaults->environment, arena);
    if (deployment->attributes.count > 0)
        return;
    vector_for_each (attribute, &defaults->attributes)
        pairs_set(arena, &deployment->attributes, slice_of(attribute->name),
                  slice_of(attribute->value));
}
