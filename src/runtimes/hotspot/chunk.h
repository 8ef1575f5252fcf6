/*
 * When a virtual thread is suspended, its frames are copied into chunks on the Java heap. When it
 * resumes, only the innermost are copied back to its carrier's stack, over a barrier that stands
 * for the others. Those are read here, from the chunks.
 */
#pragma once

#include "runtimes/hotspot/frame.h"

typedef VECTOR(struct java_frame) java_frame_list;

/*
 * Innermost first, in a heap vector: all the frames of a suspended virtual thread, or those behind
 * the barrier of a carrier. Either is given as its java.lang.Thread.
 */
java_frame_list chunk_frames(struct vm *vm, uint64_t thread);

/* From JDK 24: whether a suspended virtual thread locked the object before it had a monitor. */
bool chunk_has_locked(struct vm *vm, uint64_t thread, uint64_t object);

/* The chunk with the innermost frames; its `parent` has the next. 0 if there is none. */
uint64_t chunk_innermost(struct vm *vm, uint64_t thread);
