# Sizes the JVM for its container, from cgroup v2 or else v1.

function size_memory(    limit, name, size) {
    limit = first_line("/sys/fs/cgroup/memory.max")
    if (limit == "") limit = first_line("/sys/fs/cgroup/memory/memory.limit_in_bytes")
    # No limit reads as "max" in v2, and as about 2^63 in v1.
    limit = limit ~ /^[0-9]+$/ && length(limit) < 19 ? limit / 1048576 : 0

    name = setting("JAVA_MAX_MEM_RATIO") != "" ? "JAVA_MAX_MEM_RATIO" : "JAVA_MAX_RAM_PERCENTAGE"
    size = share(limit, name, version == 8 ? 25 : 75)
    if (given("-Xmx|-XX:(MaxHeapSize|MaxRAM|M(ax|in)RAM(Percentage|Fraction))=") || size && size < initial_heap())
        note("heap as given")
    else if (size)
        choose(sprintf("-Xmx%dm", size))
    else
        note("default heap")

    size = share(limit, "JAVA_MAX_METASPACE_RATIO", 0)
    if (size && !given("-XX:MaxMetaspaceSize=")) choose(sprintf("-XX:MaxMetaspaceSize=%dm", size))
}

function share(limit, name, fallback,    percent) {
    percent = number(name, fallback, 100, "a percentage from 0 to 100")
    if (limit * percent > 0 && limit * percent < 200) die(name " leaves the JVM less than 2 MiB")
    return int(limit * percent / 100)
}

# The user's -Xms in mebibytes. The JVM refuses to start with a smaller -Xmx.
function initial_heap(    size, unit) {
    size = tolower(given("-Xms|-XX:(Initial|Min)HeapSize="))
    sub(/^[^0-9]*/, "", size)
    unit = match(size, /[kmgt]/) ? index("kmgt", substr(size, RSTART, 1)) : 0
    sub(/[^0-9].*/, "", size)
    for (size /= 1048576; unit > 0; unit--) size *= 1024
    return size
}

function count_processors(    cores, quota) {
    cores = number("JAVA_CORE_LIMIT", -1, 65536, "a number of processors")
    if (cores < 0) {
        if (!split(first_line("/sys/fs/cgroup/cpu.max"), quota, " ")) {
            quota[1] = first_line("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")
            quota[2] = first_line("/sys/fs/cgroup/cpu/cpu.cfs_period_us")
        }
        cores = quota[1] ~ /^[0-9]+$/ && quota[2] + 0 > 0 ? quota[1] / quota[2] : 0
        if (cores && cores > allowed_processors()) cores = 0
    }
    if (cores > 0 && !given("-XX:ActiveProcessorCount="))
        choose(sprintf("-XX:ActiveProcessorCount=%d", int(cores) + (cores > int(cores))))
}

function allowed_processors(    line, ranges, ends, i, count) {
    while ((getline line < "/proc/self/status") > 0) {
        if (!sub(/^Cpus_allowed_list:[ \t]*/, "", line)) continue
        for (i = split(line, ranges, ","); i > 0; i--)
            count += split(ranges[i], ends, "-") == 2 ? ends[2] - ends[1] + 1 : 1
    }
    close("/proc/self/status")
    return count
}
