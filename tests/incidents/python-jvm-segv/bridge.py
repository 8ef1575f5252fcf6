# Java through JPype, or through jpy where that is installed: Debian 13's JPype cannot start a JVM.
try:
    import jpyutil
except ImportError:
    import jpype

    java_class = jpype.JClass

    def start_java(options, classpath):
        jpype.startJVM(*options, classpath=classpath)
else:
    def java_class(name):
        import jpy
        return jpy.get_type(name)

    def start_java(options, classpath):
        jpyutil.init_jvm(jvm_options=options, jvm_classpath=classpath)
