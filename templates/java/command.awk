# Emits the java command line. Operands: the launcher, text with its version, text with its
# modules if they are known, musl's loader if the base has it, extra arguments.
# Architect's options come first and the user's after them, since the JVM takes the last.

BEGIN {
    operands = ARGC
    ARGC = 1
    inherit()
    if (!match(ARGV[2], /"(1\.)?[0-9]+/)) die("cannot tell the version of " ARGV[1] ", which may not run here")
    version = substr(ARGV[2], RSTART + 1, RLENGTH - 1)
    sub(/^1\./, "", version)
    version += 0

    # These two hold what the artifact's own start would have given.
    add_defaults()
    split_words("ARCHITECT_ARGS", 1, arguments)
    if (env["ARCHITECT_OPTS_VARIABLE"] == "CATALINA_OPTS") add_tomcat_options()
    split_words("JVM_OPTS", 1, options)
    split_words("JAVA_OPTS", 0, options)
    split_words("JAVA_OPTIONS", 0, options)
    if (env["ARCHITECT_OPTS_VARIABLE"] != "") split_words(env["ARCHITECT_OPTS_VARIABLE"], 0, options)
    split_words("APPLICATION_ARGS", 1, arguments)
    for (i = 5; i < operands; i++) arguments[++arguments[0]] = ARGV[i]

    emit("A", ARGV[1])
    home = env["ARCHITECT_HOME"] != "" ? env["ARCHITECT_HOME"] : env["HOME"]
    if (home != "" && !given("-Duser[.]home=")) emit("A", "-Duser.home=" home)
    size_memory()
    count_processors()
    add_diagnostics()
    add_debugger()
    add_jolokia()
    add_tracing()
    add_manifest_options()
    add_archive()
    check_log_level()
    warn_of_misreadings()
    for (i = 1; i <= options[0]; i++) {
        emit("A", options[i])
        masked = masked " " mask(options[i])
    }
    if (masked != "") note("options" masked)

    main_class = first_line("/u01/architect/main-class")
    if (env["ARCHITECT_SETENV"] != "" && env["CLASSPATH"] != "") {
        emit("A", "-cp")
        emit("A", env["CLASSPATH"] ":" first_line("/u01/architect/classpath"))
        emit("A", main_class)
    } else if (version > 8 && readable("/u01/architect/launcher.jar")) {
        emit("A", "-jar")
        emit("A", "/u01/architect/launcher.jar")
    } else if (version > 8 && !too_long_for_musl()) {
        emit("A", "@/u01/architect/classpath.args")
        emit("A", main_class)
    } else {
        emit("A", "-cp")
        emit("A", first_line("/u01/architect/classpath"))
        emit("A", main_class)
    }
    for (i = 1; i <= arguments[0]; i++) emit("A", arguments[i])
    say("starting " main_class " on Java " version notes)
}

# The JVM would take these before a property in its own variables. A distribution's do that under its own script too.
function add_defaults(    words, i, name, ahead) {
    split_words("ARCHITECT_JVM_OPTS", 1, words)
    if (first_line("/u01/architect/kind") != "distribution") ahead = env["JAVA_TOOL_OPTIONS"] " " env["JDK_JAVA_OPTIONS"]
    for (i = 1; i <= words[0]; i++) {
        name = substr(words[i], 1, index(words[i], "="))
        if (name !~ /^-D/ || !index(ahead, name)) options[++options[0]] = words[i]
    }
}

# The other variables that catalina.sh reads.
function add_tomcat_options() {
    split_words("CATALINA_LOGGING_CONFIG", 0, options)
    split_words("LOGGING_MANAGER", 0, options)
    split_words("JSSE_OPTS", 0, options)
    if (env["CATALINA_TMPDIR"] != "") options[++options[0]] = "-Djava.io.tmpdir=" env["CATALINA_TMPDIR"]
    options[++options[0]] = "-Dorg.apache.catalina.security.SecurityListener.UMASK=" setting("UMASK", "0027")
}

# On musl the launcher runs itself again with the argument file's content, which must then fit in
# one argument. A class path that does not is also in a jar.
function too_long_for_musl() {
    return ARGV[4] != "" && readable("/u01/architect/classpath.jar")
}

# The archive of --cds. The JVM would not start with both that and an AOT cache.
function add_archive() {
    if (setting("ARCHITECT_CDS") == "" || given("-XX:(SharedArchiveFile|AOT)|-Xshare:off")) return
    # Beside these it would refuse linked classes, and then go without its own archive too.
    if (setting("ARCHITECT_CDS_LINKED") != "" && (has_agent || given("-javaagent|-agent|-Xrun|--add-|--enable-native-access|" \
        "--illegal-|--module-path|-Djava[.]security[.]manager|-Dcom[.]sun[.]management|-XX:StartFlightRecording|-XX:[+]UseZGC")))
        return note("no class-data archive, since an agent or an option rules it out")
    emit("A", "-XX:SharedArchiveFile=" setting("ARCHITECT_CDS"))
    note("class-data archive")
}

function add_diagnostics(    path) {
    if (enabled("ENABLE_JAVA_DIAGNOSTICS", 0) + enabled("JAVA_DIAGNOSTICS", 0)) {
        emit("A", version > 8 ? "-Xlog:gc:stdout:time" : "-XX:+PrintGC")
        if (version == 8) emit("A", "-XX:+PrintGCDateStamps")
        emit("A", "-XX:NativeMemoryTracking=summary")
        emit("A", "-XX:+UnlockDiagnosticVMOptions")
        emit("A", "-XX:+PrintNMTStatistics")
        note("diagnostics")
    }
    # Radish took any text for true.
    if (tolower(setting("ENABLE_EXIT_ON_OOM", 0)) !~ /^(false|no|off|0)$/) choose("-XX:+ExitOnOutOfMemoryError")
    if (env["ARCHITECT_CRASH_OPTION"] != "") emit("A", env["ARCHITECT_CRASH_OPTION"])
    path = substr(given("-XX:HeapDumpPath="), 18)
    if (enabled("JAVA_HEAP_DUMP_ON_OUT_OF_MEMORY_ERROR", 1) && !given("-XX:-HeapDumpOnOutOfMemoryError")) {
        emit("A", "-XX:+HeapDumpOnOutOfMemoryError")
        if (!given("-XX:HeapDumpPath=")) {
            path = setting("JAVA_HEAP_DUMP_PATH", "/tmp")
            emit("A", "-XX:HeapDumpPath=" path)
        }
    }
    if (path != "") emit("E", "__dump_path=" path)
}

# The host is always named: without one, Java 8 listens on every interface.
function add_debugger(    host, port) {
    if (!(enabled("ENABLE_REMOTE_DEBUG", 0) + enabled("REMOTE_DEBUG", 0)) || given("-agentlib:jdwp|-Xrunjdwp")) return
    host = setting("DEBUG_HOST", "127.0.0.1")
    port = setting("DEBUG_PORT", "5005")
    if (host == "*") host = "0.0.0.0"
    if (host !~ /^[A-Za-z0-9.-]+$/) die("DEBUG_HOST must be a host name or an IPv4 address")
    if (port !~ /^[0-9]+$/ || port + 0 < 1 || port + 0 > 65535) die("DEBUG_PORT must be a port number")
    add_agent("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=" host ":" port)
    note("debugger on " host ":" port)
}

# Jolokia can run code in the JVM, so only a client certificate lets another host in.
function add_jolokia(    jar, fault, ca, agent, principal, parts, count, i) {
    jar = setting("JOLOKIA_PATH")
    fault = setting("ARCHITECT_JOLOKIA_FAULT")
    if (enabled("DISABLE_JOLOKIA", 0) + !enabled("ENABLE_JOLOKIA", 1))
        return fault == "" ? "" : say("warning: starting without Jolokia: " fault)
    if (!readable(jar) || given("-javaagent:[^ =]*jolokia")) return
    # An agent that fails takes the JVM with it.
    for (i = split("jdk.httpserver java.management java.instrument", parts, " "); i > 0; i--)
        if (!has_module(parts[i]))
            return say("warning: starting without Jolokia: this Java lacks the module " parts[i])
    agent = "-javaagent:" jar "=port=8778,discoveryEnabled=false,"
    ca = "/var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt"
    if (!readable(ca)) {
        add_agent(agent "host=127.0.0.1")
        return note("Jolokia on 127.0.0.1:8778")
    }
    principal = setting("JOLOKIA_CLIENT_PRINCIPAL", "cn=hawtio-online.hawtio.svc")
    if (principal !~ /^[A-Za-z]+=[^\\]+$/) die("JOLOKIA_CLIENT_PRINCIPAL must be a name such as cn=console, with no backslash")
    count = split(principal, parts, ",")
    for (principal = parts[i = 1]; i < count; ) principal = principal "\\," parts[++i]
    add_agent(agent "host=0.0.0.0,protocol=https,useSslClientAuthentication=true,extendedClientCheck=true," \
        "caCert=" ca ",clientPrincipal=" principal)
    note("Jolokia on port 8778 for client certificates")
}

# What `java -jar` would take from the main jar's manifest. A line has the first Java that knows the
# attribute, and an option. The manifest may name a module that this Java lacks, and an option may not.
function add_manifest_options(    line, parts) {
    while ((getline line < "/u01/architect/manifest-options") > 0) {
        split(line, parts, "[ =/]")
        if (version >= parts[1] + 0 && (!index(line, "/") || has_module(parts[3])))
            emit("A", substr(line, index(line, " ") + 1))
    }
}

function has_module(name,    modules) {
    modules = ARGV[3]
    gsub(/"/, " ", modules)
    return modules == "" || index(modules, " " name " ")
}

# Text that looks right and is not: what a wiki makes of a dash or a space, and what Radish expanded.
function warn_of_misreadings(    i, text) {
    for (i = 1; i <= options[0]; i++)
        if (options[i] ~ /^\342(\200|\210)|\302\240-/)
            say("warning: the option " mask(options[i]) " holds a typographic dash, quote or space; type it anew")
    text = env["JAVA_OPTIONS"]
    if (match(text, "[$][{][A-Za-z_][A-Za-z0-9_]*[}]") && substr(text, RSTART + 2, RLENGTH - 3) in env)
        say("warning: " substr(text, RSTART, RLENGTH) " in JAVA_OPTIONS is not expanded; JVM_OPTS expands variables")
}

# Logback takes a level that it does not know for DEBUG. Other logging setups may have other levels.
function check_log_level(    i, words) {
    for (i = 1; i <= options[0]; i++) words = words options[i]
    for (i = 1; i <= arguments[0]; i++) words = words arguments[i]
    if (!index(words, "/u01/architect/logback.xml")) return
    if (toupper(setting("LOG_LEVEL", "INFO")) !~ /^(ALL|TRACE|DEBUG|INFO|WARN|ERROR|OFF)$/)
        die("LOG_LEVEL must be TRACE, DEBUG, INFO, WARN, ERROR or OFF")
}

# The user's last option that starts with the pattern, from any place where the JVM looks.
function given(pattern,    words, count, i, found) {
    pattern = "^(" pattern ")"
    count = split(env["JAVA_TOOL_OPTIONS"] " " env["JDK_JAVA_OPTIONS"] " " env["_JAVA_OPTIONS"], words, "[ \t\r\n\"']+")
    for (i = 1; i <= count; i++) if (words[i] ~ pattern) found = words[i]
    for (i = 1; i <= options[0]; i++) if (options[i] ~ pattern) found = options[i]
    return found ""
}

# Any free text may be a secret. A size, a number or the name of a module is none.
function mask(option) {
    if (option ~ /^-X(X:[A-Za-z0-9]+=|[a-z]+)[0-9.]+[kKmMgGtT]?$/ || option ~ /^--add-(opens|exports|modules)=[A-Za-z0-9_.,\/=-]+$/) return option
    if (!match(option, /^(-D[A-Za-z0-9_.-]*=?|-XX:[+-]?[A-Za-z0-9]*=?|-X?[a-z-]+[:=]?)/)) return "***"
    return substr(option, 1, RLENGTH) (RLENGTH < length(option) ? "***" : "")
}

function setting(name, fallback,    value) {
    value = env[name]
    sub(/^[ \t\r\n]+/, "", value)
    sub(/[ \t\r\n]+$/, "", value)
    return value == "" ? fallback "" : value
}

function enabled(name, fallback,    value) {
    value = tolower(setting(name, fallback))
    if (value !~ /^(true|yes|on|1|false|no|off|0)$/) die(name " must be true or false")
    return value ~ /^(true|yes|on|1)$/
}

function number(name, fallback, most, what,    value) {
    if ((value = setting(name)) == "") return fallback
    if (value !~ /^([0-9]+\.?[0-9]*|\.[0-9]+)$/ || value + 0 > most) die(name " must be " what)
    return value + 0
}

function first_line(path,    line) {
    getline line < path
    close(path)
    return line ""
}

function readable(path,    line) {
    return path != "" && (getline line < path) > 0
}

function add_agent(option) {
    emit("A", option)
    has_agent = 1
}

function choose(option) {
    emit("A", option)
    note(option)
}

function note(remark) {
    notes = notes ", " remark
}
