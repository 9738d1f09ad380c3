# The OpenTelemetry agent, and the names that the application gets in its traces.

function add_tracing(    jar) {
    if (tolower(setting("ENABLE_APPDYNAMICS", "false")) != "false")
        say("warning: ENABLE_APPDYNAMICS has no effect; add the agent's -javaagent option to JAVA_OPTS")
    if (!enabled("ENABLE_OTEL_TRACE", 0)) return
    jar = setting("OPENTELEMETRY_AGENT_BASE_DIR") "/opentelemetry-javaagent.jar"
    if (!readable(jar)) die("ENABLE_OTEL_TRACE is on, but OPENTELEMETRY_AGENT_BASE_DIR holds no opentelemetry-javaagent.jar")
    add_agent("-javaagent:" jar)
    note("OpenTelemetry")
    # A variable would overrule the user's file.
    if (setting("OTEL_JAVAAGENT_CONFIGURATION_FILE") given("-Dotel[.]javaagent[.]configuration-file=") == "") name_service()
}

# The defaults are variables, so the user's system properties win.
function name_service(    own, defaults) {
    own = setting("OTEL_RESOURCE_ATTRIBUTES")
    if (setting("OTEL_SERVICE_NAME") == "" && !has_attribute(own "," given("-Dotel[.]resource[.]attributes="), "name"))
        emit("E", "OTEL_SERVICE_NAME=" setting("APP_NAME", first_line("/u01/architect/application-name")))
    defaults = attribute(own, "version", "APP_VERSION") attribute(own, "namespace", "POD_NAMESPACE") \
        attribute(own, "cluster", "OPENSHIFT_CLUSTER")
    if (defaults != "") emit("E", "OTEL_RESOURCE_ATTRIBUTES=" (own == "" ? substr(defaults, 2) : own defaults))
}

function has_attribute(list, key) {
    return list ~ ("(^|[,=])[ \t]*service[.]" key "[ \t]*=")
}

function attribute(own, key, name,    value) {
    if ((value = setting(name)) == "" || has_attribute(own, key)) return ""
    gsub(/%/, "%25", value)
    gsub(/[+]/, "%2B", value)
    gsub(/,/, "%2C", value)
    gsub(/=/, "%3D", value)
    return ",service." key "=" value
}
