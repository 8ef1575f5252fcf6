/* Crashes that are known by the functions on their stack. */
#include "diagnose/jvm/rules.h"

static const struct signature {
    const char *function; /* part of a name among the innermost frames */
    const char *also;     /* part of another name on the stack, or of the VM's options; or NULL */
    struct java_release fixed_in; /* only earlier updates of that release have it; or zeroes */
    const char *step;
} signatures[] = {
    {"pthread_getcpuclockid",
     NULL,
     {0},
     "A thread that native code attached to the JVM ended without DetachCurrentThread, and a "
     "thread dump then found it. Mend that JNI code."},
    {"pd_get_top_frame",
     NULL,
     {0},
     "A sampling profiler, such as Flight Recorder, walked a stack at a bad moment: turn its "
     "method sampling off, or update the JDK."},
    {"AsyncGetCallTrace",
     NULL,
     {0},
     "A sampling profiler walked a stack at a bad moment: turn it off, or update it and the JDK."},
    {"JfrStackTrace::record",
     NULL,
     {0},
     "Flight Recorder walked a stack at a bad moment: turn its method sampling off, or update the "
     "JDK."},
    {"FreetypeFontScaler",
     NULL,
     {0},
     "Check whether a font's file was removed while in use: Font.createFont keeps a copy in "
     "java.io.tmpdir, which cleaners of /tmp delete."},
    {"Deflater_deflate",
     NULL,
     {0},
     "Check that no two threads share one Deflater or compressed stream, and that none closes it "
     "while another writes."},
    {"Inflater_inflate",
     NULL,
     {0},
     "Check that no two threads share one Inflater or compressed stream, and that none closes it "
     "while another reads."},
    {"MetadataOnStackMark",
     "UseShenandoahGC",
     {8, 312},
     "This is a known race in the Shenandoah collector, mended in OpenJDK 8u312."},
    {"ShenandoahUpdateRefsClosure",
     "ShenandoahRootUpdater",
     {8, 282},
     "This is a known bug in the Shenandoah collector, mended in OpenJDK 8u282."},
    {"IfNode::fold_compares",
     NULL,
     {0},
     "C2 is known to crash at this node on some methods; update to the latest build of this JDK "
     "release."},
    {"MinINode::Ideal",
     NULL,
     {0},
     "C2 is known to crash at this node on some methods; update to the latest build of this JDK "
     "release."},
    {"SuperWord::", NULL, {0}, "This is C2's vectorizer, which `-XX:-UseSuperWord` turns off."},
    {"ConnectionGraph::",
     NULL,
     {0},
     "This is C2's escape analysis, which `-XX:-DoEscapeAnalysis` turns off."},
};

static bool fits(const struct judgement *judgement, const struct signature *signature)
{
    struct java_release release = jvm_release(judgement), fixed = signature->fixed_in;
    if (!jvm_find_top_frame(judgement, WORDS(signature->function)))
        return false;
    if (fixed.feature && (release.feature != fixed.feature || release.update >= fixed.update))
        return false;
    return !signature->also || jvm_find_frame(judgement, WORDS(signature->also)) ||
           jvm_option(judgement, say(judgement, "-XX:+%s", signature->also));
}

void signature_advice(struct judgement *judgement)
{
    array_for_each (signature, signatures) {
        if (jvm_has_faulted(judgement) && fits(judgement, signature)) {
            add_next_step(judgement, "%s", signature->step);
            return;
        }
    }
}
