#include "capture/surroundings/surroundings.h"

#include "base/stage.h"
#include "capture/packages/packages.h"
#include "capture/surroundings/viewpoint.h"

void surroundings_capture(struct report *report, pid_t tid)
{
    stage_enter("surroundings");
    AUTO_VIEWPOINT struct viewpoint view = viewpoint_open(report, tid);
    mapped_file_capture(&view);
    memory_capture(&view);
    limits_capture(&view);
    settings_capture(&view);
    dumps_capture(&view);
    packages_capture(&view);
}
